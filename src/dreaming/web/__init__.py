"""The HTTP API and the review console. Routes only translate."""
