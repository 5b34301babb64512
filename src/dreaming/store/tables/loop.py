"""Tables for work in progress, and for what each session was given."""
