"""What a checkout holds, and what it has lost. Everything here only reads."""
