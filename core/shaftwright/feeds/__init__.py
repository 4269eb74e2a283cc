"""Live sources, and the alarms on their readings as they arrive."""
