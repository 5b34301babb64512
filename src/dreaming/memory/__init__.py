"""What a person or an agent does to memory outright: remember, edit, review, give feedback and purge."""
