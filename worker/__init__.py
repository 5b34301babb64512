"""Celery: the app, its three tasks, and the worker and beat processes."""
