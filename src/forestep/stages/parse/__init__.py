"""Each step's actions and entities."""
