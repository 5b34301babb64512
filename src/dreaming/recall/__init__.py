"""Recall: the brief, and the memories and episodes that bear on a query."""
