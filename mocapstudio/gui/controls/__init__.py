"""Widgets, drawing and input, which know nothing of the studio."""
