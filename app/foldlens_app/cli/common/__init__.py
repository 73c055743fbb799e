"""What several commands share: arguments, running a batch, and messages."""
