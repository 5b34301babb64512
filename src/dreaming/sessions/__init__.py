"""Sessions as the service takes them in, with their checkpoints and their results."""
