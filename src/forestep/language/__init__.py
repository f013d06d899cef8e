"""From sentences to the action graph."""
