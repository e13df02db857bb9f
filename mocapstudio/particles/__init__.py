"""Particles: emitters and forces, their simulation, and its bake."""
