"""The action that each entity comes from: what "it" means."""
