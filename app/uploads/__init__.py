"""Scoring files of replies, and the page that takes every kind of submission."""
