"""Finding the memories and episodes that are like a text, by their words and their vectors."""
