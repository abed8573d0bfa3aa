"""Reading the texts that a report counts, wherever they are kept."""
