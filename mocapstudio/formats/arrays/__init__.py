"""Motion as plain arrays: NumPy files and CSV tables, on a skeleton of their own or another file's."""
