"""Files in: recipes, subtitles, documents, films, photos and research data sets."""
