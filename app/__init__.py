"""The service: one package for each feature."""
