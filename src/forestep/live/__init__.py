"""Following a cook as it happens, from the past alone."""
