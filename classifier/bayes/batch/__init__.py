"""Many inputs' answers at once, by matrix arithmetic."""
