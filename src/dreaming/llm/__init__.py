"""The chat model and the local embedding model."""
