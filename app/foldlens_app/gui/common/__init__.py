"""What two workspaces share."""
