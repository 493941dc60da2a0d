"""`dedupe`: groups of texts that say the same."""
