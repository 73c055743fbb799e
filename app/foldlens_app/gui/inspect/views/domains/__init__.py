"""The list of domains, and what each one is."""
