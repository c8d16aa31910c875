"""`operators`: the ONNX standard's operator tests, on every release of a runtime."""
