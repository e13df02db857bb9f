"""One function for each job. The command line, Python and the window all call these."""
