"""Makes torchvision's R-CNN models export correctly, whatever image they are traced on.

Copy this file into your project, and call `patch_box_coder(model)` before `torch.onnx.export`.
"""

import types

import torch


def patch_box_coder(model):
    """Changes this model only. What it computes in PyTorch stays the same."""
    coder = model.roi_heads.box_coder
    coder.decode = types.MethodType(_decode, coder)


def _decode(self, rel_codes, boxes):
    # No `if` on the number of proposals: a trace keeps only the side that it took. No -1 in the
    # reshape either: it is ambiguous when there are no proposals.
    decoded = self.decode_single(rel_codes, torch.cat(boxes))
    return decoded.reshape(rel_codes.shape[0], rel_codes.shape[1] // 4, 4)
