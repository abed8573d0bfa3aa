"""Files into datasets, and datasets into files."""
