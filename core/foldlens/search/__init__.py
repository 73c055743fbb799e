"""Encoding, aligning, searching and clustering domains. Nothing here knows a class label."""
