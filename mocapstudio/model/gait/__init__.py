"""Gait: which points are the feet, when they touch the ground, and the strides between."""
