"""Several nets on the same splits."""
