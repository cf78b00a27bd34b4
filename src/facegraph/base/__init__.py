"""What every layer shares: private files, workers, kernels and the ONNX runtime."""
