"""Reducing the animations of a glTF file in place."""
