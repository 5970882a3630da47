"""Inference on ONNX Runtime: sessions, int8 quantization and the KV cache."""
