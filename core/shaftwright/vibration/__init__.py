"""Whirling, axial and torsional vibration of a shaft line."""
