"""What several stages make of pictures: boxes, keyframes, scenes and their embeddings."""
