"""One module or package for each file format, and the file handling that they share."""
