"""The lubricating film of a journal bearing."""
