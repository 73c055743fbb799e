"""The maps, the network and their tables."""
