# /// script
# dependencies = ["numpy", "onnx", "torch==2.2.2"]
# ///
"""Exports a model that doubles the size of an image."""

import sys

import numpy as np
import torch


class Enlarge(torch.nn.Module):
    def forward(self, image):
        return torch.nn.functional.interpolate(
            image,
            scale_factor=2,
            mode="bilinear",
            align_corners=False,
            recompute_scale_factor=None if "--no-recompute" in sys.argv else True,
        )


# Not a constant image: every way of interpolating agrees on one.
image = torch.from_numpy(np.random.RandomState(0).rand(1, 3, 32, 32).astype(np.float32))
torch.onnx.export(Enlarge(), image, "model.onnx", opset_version=11)
np.save("input.npy", image.numpy())
np.save("expected.npy", Enlarge()(image).numpy())
