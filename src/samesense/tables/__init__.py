"""Files to rows, and back."""
