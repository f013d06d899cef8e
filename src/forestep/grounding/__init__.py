"""From entities to boxes: the default grounder, and the models of Huang, Buch et al. 2018."""
