"""Files to pairs, and results back to files."""
