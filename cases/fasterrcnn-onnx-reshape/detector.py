"""The detector and its three test images, made with no download.

A `weights.pth` or a `photo.jpg` in the working folder replaces the seeded weights or the scene.
"""

import inspect
import os

import numpy as np
import torch
from PIL import Image
from torchvision.models.detection import fasterrcnn_mobilenet_v3_large_fpn

SIZE = 640
CROP = (150, 50, 250, 200)  # left, top, right, bottom
OUTPUTS = ["boxes", "labels", "scores"]  # the order in which the model returns them


def load():
    """The model, and the images by name. `noise` is the one to trace on."""
    torch.manual_seed(0)
    model = fasterrcnn_mobilenet_v3_large_fpn(weights=None, weights_backbone=None).eval()
    model.requires_grad_(False)
    random = np.random.RandomState(0)
    images = {
        "noise": torch.rand(1, 3, SIZE, SIZE),
        "busy": _tensor(_blocks(random, SIZE, 40, contrast=180)),
        **_full_and_crop(_scene(random)),
    }
    if os.path.exists("weights.pth"):
        print("using weights.pth")
        model.load_state_dict(torch.load("weights.pth", "cpu", weights_only=True))
    else:
        _rescale_layers(model, images["busy"])
        _tune_objectness(model, images)
    if os.path.exists("photo.jpg"):
        print("using photo.jpg")
        images.update(_full_and_crop(Image.open("photo.jpg").convert("RGB")))
    return model, images


def export(model, image, path):
    # The report's exporter is the tracing one. Later releases of torch default to another.
    has_two = "dynamo" in inspect.signature(torch.onnx.export).parameters
    options = {"dynamo": False} if has_two else {}
    torch.onnx.export(model, image, path, input_names=["input"], output_names=OUTPUTS, **options)


def detect(model, image):
    """What eager PyTorch finds, as numpy arrays by output name."""
    return {name: value.numpy() for name, value in model(image)[0].items()}


def count_proposals(model, image):
    batch, _ = model.transform(image)
    return len(model.rpn(batch, model.backbone(batch.tensors))[0][0])


def _blocks(random, size, side, contrast):
    """Coloured squares. The grain keeps scores from tying, which would leave their order open."""
    colours = 115 + contrast * (random.randint(0, 2, (size // side, size // side, 3)) - 0.5)
    grain = random.randint(0, 21, (size, size, 3))
    return Image.fromarray((colours.repeat(side, 0).repeat(side, 1) + grain).astype(np.uint8))


def _scene(random):
    """Mostly flat, with one small object that only the crop makes large enough to notice."""
    scene = Image.fromarray(random.randint(110, 130, (280, 450, 3)).astype(np.uint8))
    scene.paste(_blocks(random, 24, 6, contrast=230), (188, 113))
    return scene


def _full_and_crop(picture):
    if picture.width < CROP[2] or picture.height < CROP[3]:
        raise ValueError("the photo must be at least {} x {} pixels".format(*CROP[2:]))
    return {"full": _tensor(picture), "crop": _tensor(picture.crop(CROP))}


def _tensor(picture):
    pixels = np.asarray(picture.resize((SIZE, SIZE), Image.BILINEAR), np.float32) / 255
    return torch.from_numpy(pixels.transpose(2, 0, 1)[None].copy())


def _rescale_layers(model, image):
    """Gives each layer's output a fixed RMS. With default weights the signal dies out."""
    head = model.rpn.head
    head.cls_logits.weight.abs_()  # so that stronger features mean more proposals
    classifier = model.roi_heads.box_predictor.cls_score
    targets = {head.bbox_pred: 0.2, classifier: 1.0}

    def rescale(layer, _, output):
        hooks.pop(layer).remove()  # the RPN's layers run once for each level of the pyramid
        if layer is classifier:  # else one class wins everywhere
            layer.bias.sub_(output.mean(0))
            output = output - output.mean(0)
        factor = targets.get(layer, 1.0) / output.square().mean().sqrt()
        for parameter in layer.parameters():
            parameter.mul_(factor)
        return output * factor

    layers = [m for m in model.modules() if isinstance(m, (torch.nn.Conv2d, torch.nn.Linear))]
    hooks = {layer: layer.register_forward_hook(rescale) for layer in layers}
    model(image)


def _tune_objectness(model, images):
    """Sets the bias so that `noise` and `full` have no proposals, and `crop` has some."""

    def peak(name):
        features = model.backbone(model.transform(images[name])[0].tensors)
        return max(level.max() for level in model.rpn.head(list(features.values()))[0])

    quiet, loud = max(peak("noise"), peak("full")), peak("crop")
    step = (loud - quiet) / 50
    bias = model.rpn.head.cls_logits.bias
    bias += torch.logit(torch.tensor(model.rpn.score_thresh)) - quiet - 20 * step
    while count_proposals(model, images["crop"]) % 4 == 0:  # a multiple of 4 would not crash
        bias -= step
        if peak("crop").sigmoid() < model.rpn.score_thresh:
            raise RuntimeError("no bias gives the crop a suitable number of proposals")
