"""Converts Keras's MobileNetV3-Small with tf2onnx, with Keras's results as the expected outputs."""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf2onnx

from tests.models.layout import write_data_sets


def images(batch: int, height: int, width: int) -> np.ndarray:
    return np.random.uniform(0, 255, (batch, height, width, 3)).astype(np.float32)


def perturb(model: keras.Model) -> None:
    """Moves biases and gains off 0 and 1, and takes batch-norm statistics from sample images."""
    for weight in model.trainable_weights:
        if len(weight.shape) == 1:
            weight.assign_add(np.random.normal(0, 0.1, weight.shape))
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(images(4, 224, 224), training=True)


def main(folder: Path) -> None:
    keras.utils.set_random_seed(0)
    model = keras.applications.MobileNetV3Small(weights=None, classifier_activation=None)
    perturb(model)
    signature = [tf.TensorSpec((None, None, None, 3), tf.float32, name="image")]
    function = tf.function(lambda image: {"logits": model(image, training=False)})
    tf2onnx.convert.from_function(function, signature, output_path=str(folder / "model.onnx"))
    samples = [images(1, 224, 224), images(2, 161, 190)]
    cases = [({"image": image}, {"logits": model(image).numpy()}) for image in samples]
    write_data_sets(folder, cases)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
