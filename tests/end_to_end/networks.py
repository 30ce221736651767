"""Small networks with seeded weights, for what makes a model smaller."""

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

from tests.end_to_end.support import parse


def network(graph, opset=17, **weights):
    """A weight is an array, or a shape: its numbers then keep a layer's result near 1."""
    random = np.random.default_rng(0)
    model = parse(graph, opset)
    for name, weight in weights.items():
        if isinstance(weight, tuple):
            depth = weight[0] if len(weight) == 2 else np.prod(weight[1:])
            weight = random.normal(0, depth**-0.5, weight).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(weight, name))
    return model


def saved(model, file):
    onnx.save(model, file)
    return file


def outputs_of(file, samples):
    """What ONNX Runtime gives with its defaults: for each output, all the samples' numbers."""
    session = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
    results = zip(*(session.run(None, sample) for sample in samples), strict=True)
    return [np.concatenate([array.ravel() for array in output]) for output in results]


def relative_error(found, expected):
    found, expected = np.ravel(found).astype(float), np.ravel(expected).astype(float)
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def language_model():
    """Its last layer has a transposed copy of its table, and two layers share a matrix."""
    table = np.random.default_rng(1).normal(0, 1, (1000, 96)).astype(np.float32)
    graph = """g (int64[batch, n] ids) => (float[batch, n, 1000] logits) {
      rows = Gather(table, ids)
      first = MatMul(rows, shared)
      bent = Tanh(first)
      second = MatMul(bent, shared)
      logits = MatMul(second, head)
    }"""
    return network(graph, table=table, head=table.T.copy(), shared=(96, 96))


def convolutions():
    graph = """g (float[n, 3, h, w] x) => (float[n, 10] y) {
      c1 = Conv<pads = [1, 1, 1, 1]>(x, w1)
      n1 = BatchNormalization(c1, gain, shift, shift, gain)
      r1 = Relu(n1)
      c2 = Conv<pads = [1, 1, 1, 1], group = 64>(r1, w2, shift)
      r2 = HardSwish(c2)
      computed = Sin(shift)
      product = Conv(r2, w3, computed)
      c3 = BatchNormalization(product, gain, shift, shift, gain)
      sum = Add(c3, r1)
      c4 = Conv<strides = [2, 2], auto_pad = "SAME_UPPER">(sum, w4)
      r4 = Relu(c4)
      up = ConvTranspose<strides = [2, 2]>(r4, w5)
      pooled = GlobalMaxPool(up)
      flat = Flatten(pooled)
      y = Gemm<transB = 1>(flat, w6, bias)
    }"""
    lists = {"gain": np.linspace(0.5, 2, 64, dtype=np.float32), "shift": (64,), "bias": (10,)}
    filters = {"w1": (64, 3, 3, 3), "w2": (64, 1, 3, 3), "w3": (64, 64, 1, 1)}
    filters |= {"w4": (160, 64, 3, 3), "w5": (160, 32, 2, 2)}
    return network(graph, **lists, **filters, w6=(10, 32))
