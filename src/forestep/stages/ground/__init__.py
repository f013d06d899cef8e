"""A box for each entity."""
