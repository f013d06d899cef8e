"""What a document can be turned into: a graph, a report, a recipe, chapters and an annotated video."""
