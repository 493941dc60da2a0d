"""The systems of published papers, a file for each."""
