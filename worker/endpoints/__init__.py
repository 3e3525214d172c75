"""Calling a submitter's API: guarded, retried, concurrent, and with its key kept out of all text."""
