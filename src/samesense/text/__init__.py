"""Strings to named arrays. Training and scoring share this code, so they cannot drift apart."""
