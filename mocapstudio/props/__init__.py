"""Keyed props: the scene, its editing operations, and its motion."""
