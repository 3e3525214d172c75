"""Replies that submitters made elsewhere."""
