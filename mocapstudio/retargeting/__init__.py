"""Putting a clip on another skeleton: finding the parts of both, matching them, and moving them."""
