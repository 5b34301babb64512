"""The store's side of a sync: applying what was read, and offering what to write."""
