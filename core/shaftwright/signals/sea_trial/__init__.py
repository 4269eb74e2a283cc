"""A sea trial's vibration: levels against limits at steady speed, and orders in run-ups."""
