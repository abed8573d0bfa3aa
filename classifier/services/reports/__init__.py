"""Reports: each label's share of a dataset, an inbox or a file, with its margin."""
