"""Finds where in a video the given steps are."""
