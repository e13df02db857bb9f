"""`mocapstudio evaluate`: from a folder of clips to a table, figures and a report."""
