"""The FastAPI application, and what its routes share."""
