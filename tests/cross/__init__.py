"""Generated code on other processors and systems."""
