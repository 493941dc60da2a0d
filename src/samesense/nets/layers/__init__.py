"""Blocks that nets share. A mask is boolean `[B, L]`, true at real tokens, and padding is always on the right."""
