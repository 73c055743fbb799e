"""Widgets, which draw the model and ask it, or a controller, for changes."""
