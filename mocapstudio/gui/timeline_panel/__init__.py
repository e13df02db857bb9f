"""The timeline, and the plots and tables below it."""
