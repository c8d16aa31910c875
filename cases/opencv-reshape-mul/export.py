# /// script
# dependencies = ["numpy", "torch==1.4.0"]
# ///
"""Exports a model that doubles every row of an image."""

import sys

import numpy as np
import torch


class DoubleRows(torch.nn.Module):
    def forward(self, image):
        _, channels, height, width = image.size()
        rows = -1 if "--infer-axis" in sys.argv else height * 2
        return torch.stack([image, image], 3).reshape(1, channels, rows, width)


image = torch.from_numpy(np.random.RandomState(0).rand(1, 3, 16, 20).astype(np.float32))
torch.onnx.export(DoubleRows(), image, "model.onnx")
np.save("input.npy", image.numpy())
np.save("expected.npy", DoubleRows()(image).numpy())
