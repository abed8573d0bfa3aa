"""The Tuned preset: choosing features, and fitting their weights on held-out scores."""
