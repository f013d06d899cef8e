"""Words, amounts, ingredient lines, and what things are made of. Nothing here needs a model."""
