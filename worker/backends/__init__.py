"""The ways of asking a model, one module each."""
