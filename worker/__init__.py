"""The Celery app: it wakes workers, and the database says what they do."""
