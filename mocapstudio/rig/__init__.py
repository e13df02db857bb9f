"""Figures: building them, posing them by inverse kinematics, and keying them."""
