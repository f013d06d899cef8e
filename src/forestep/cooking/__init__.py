"""Cook mode: a recipe in hand, with the cook's place and timers."""
