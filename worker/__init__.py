"""Celery tasks, the evaluation loop and the backends."""
