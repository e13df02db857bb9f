"""Quaternions, Euler angles and splines on plain arrays. Nothing here knows of skeletons."""
