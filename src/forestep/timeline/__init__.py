"""The stages that place steps in a film."""
