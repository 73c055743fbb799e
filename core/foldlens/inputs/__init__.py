"""What a path, folder, archive or list holds, for every command and workspace."""
