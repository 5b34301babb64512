"""Finding the entries and episodes that matter now."""
