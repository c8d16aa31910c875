"""ONNX models: the runtimes that can run one, and the code that does so in a container."""
