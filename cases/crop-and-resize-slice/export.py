# /// script
# dependencies = ["numpy", "tensorflow-cpu==2.12.0", "tf2onnx==1.14.0"]
# ///
"""Converts a model of one tf.image.crop_and_resize, and saves what TensorFlow computes."""

import numpy as np
import tensorflow as tf
import tf2onnx

random = np.random.RandomState(0)
# Real boxes, since an all-zero box samples one pixel. Some are flipped, and one overhangs.
boxes = random.uniform(0.02, 0.98, (10, 4)).astype(np.float32)
boxes[0] = [-0.2, 0.3, 0.6, 1.1]
box_indices = random.randint(0, 2, 10).astype(np.int32)
signature = [tf.TensorSpec([None, 52, 52, 10], tf.float32, name="image")]


@tf.function(input_signature=signature)  # Keras 3, from TensorFlow 2.16, takes no bare tf op
def model(image):
    return tf.image.crop_and_resize(image, boxes, box_indices, [15, 15])


tf2onnx.convert.from_function(model, signature, opset=17, output_path="model.onnx")

batch = random.rand(2, 52, 52, 10).astype(np.float32)
np.save("input.npy", batch)
np.save("expected.npy", model(batch).numpy())
