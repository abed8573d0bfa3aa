"""The job that answers every row of a file, or a dataset's examples. `file_predictions` starts it."""
