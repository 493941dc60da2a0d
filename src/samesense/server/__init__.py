"""The HTTP service for a saved model or FAQ."""
