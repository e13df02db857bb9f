"""Keying a clip, the interpolation methods, and sampling animations."""
