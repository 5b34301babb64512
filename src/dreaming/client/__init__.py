"""Everything that a command, a route or a tool can ask of one project's memory."""
