"""The state of Inspect. Nothing outside this package changes it, or emits its signals."""
