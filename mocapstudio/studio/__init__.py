"""The studio without its window: state, edits, undo, files and background work."""
