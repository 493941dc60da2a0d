"""The one training loop, and how it is shared among threads and processes."""
