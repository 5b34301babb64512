"""What code can tell from a piece of text alone."""
