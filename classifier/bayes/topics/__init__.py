"""Finding what texts are about, with no labels."""
