"""Lexical and dense shortlists, shared by the FAQ and by deduplication."""
