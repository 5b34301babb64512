"""Memory as Markdown files in a folder: reading them, and writing our one block in each."""
