"""Chains and structures from end to end: split, ask the library, recut and classify."""
