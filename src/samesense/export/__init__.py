"""Models to ONNX graphs. Only `tracing` needs torch."""
