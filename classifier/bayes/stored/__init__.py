"""Models as they are stored: the JSON of a version, and the file that carries one elsewhere."""
