"""The questions that a file answers, and reading their answers from lists, tick columns and blanks."""
