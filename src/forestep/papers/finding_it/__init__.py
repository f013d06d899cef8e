"""Huang, Buch et al. 2018, Finding "It": reference-aware grounding, and the pointer network."""
