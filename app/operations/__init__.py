"""Backups, health checks and metrics."""
