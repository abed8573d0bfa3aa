"""The error and the margins of shares, on random mixes of the public datasets."""
