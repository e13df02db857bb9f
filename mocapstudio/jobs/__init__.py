"""Whole tasks, from files to files. The command line, the window and the Python API all call these."""
