"""What the studio edits and saves. Every value is immutable, so undo is a list of documents."""
