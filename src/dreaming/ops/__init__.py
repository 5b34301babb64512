"""Running the service: status, checks, logs, metrics and backups."""
