"""ONNX Runtime sessions, and the threads that run their batches."""
