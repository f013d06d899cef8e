"""What a result can be turned into for other programs: a recipe, chapters, and a film with the answers drawn on."""

from forestep.takeaways.chapters import write_chapters
from forestep.takeaways.film import write_video
from forestep.takeaways.recipe import write_recipe

__all__ = ["write_chapters", "write_recipe", "write_video"]
