"""A project: a dataset with its questions, its models and its inbox, or an uploaded model with its inbox."""
