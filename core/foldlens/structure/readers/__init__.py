"""One module for each file format, from its text to atom records."""
