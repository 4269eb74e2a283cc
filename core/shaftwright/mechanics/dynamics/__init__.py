"""Finite elements and solvers for vibration, in SI units."""
