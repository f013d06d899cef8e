"""Finds a video's steps, where none are given."""
