"""Readers of other languages."""
