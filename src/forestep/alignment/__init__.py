"""Where in a film each step is."""
