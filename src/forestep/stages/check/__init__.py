"""What is wrong with a recipe or a plan, found from its words and its action graph."""
