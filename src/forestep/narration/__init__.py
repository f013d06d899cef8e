"""From what a narrator says to the steps that they describe."""
