"""Hits, and a second structure laid on the first."""
