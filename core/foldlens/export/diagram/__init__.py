"""The domain diagram."""
