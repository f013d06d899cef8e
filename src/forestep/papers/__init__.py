"""The two papers' own models, as implementations of the stages' protocols."""
