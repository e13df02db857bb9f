"""Choosing and fitting the fewest keys that keep a clip within bounds."""
