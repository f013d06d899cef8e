"""Files in: recipes, subtitles, documents, videos, photos and research data sets."""
