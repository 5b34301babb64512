"""The stages of a dream and the nightly pass. Nothing here knows of Celery or the web."""
