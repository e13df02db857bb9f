"""Opening and writing files of any format, and guarding what is already there."""
