"""The architectures, each written once in PyTorch."""
