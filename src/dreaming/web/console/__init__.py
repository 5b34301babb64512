"""The review console: pages rendered on the server, over the same calls as the HTTP API."""
