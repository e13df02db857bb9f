"""Scoring interpolated motion against the original."""
