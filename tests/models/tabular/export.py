"""Trains and exports every estimator, with its own predictions as the expected outputs."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxmltools
import pandas as pd
import skl2onnx
from onnx import numpy_helper
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn.base import clone

from tests.models.layout import data_set, write_tensors
from tests.models.tabular.estimators import ESTIMATORS

FEATURES = 12
TRAINING_ROWS = 1500
TEST_ROWS = (500, 1)
WORDS = ("red", "green", "blue", "stone", "river", "cloud", "Seven", "the")


def samples(task: str, rows: int) -> tuple[Any, np.ndarray]:
    """Features, and the targets that go with them."""
    x = np.random.normal(size=(rows, FEATURES)).astype(np.float32)
    if task == "categories":
        x[:, 0] = np.random.randint(0, 9, rows)
    score = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + x[:, 3] + np.random.normal(0, 0.3, rows)
    if task == "regression":
        return x, np.abs(score)
    if task == "classes":
        return x, np.digitize(score, [-0.7, 0.7])
    if task in ("missing", "frame"):
        x[np.random.random(x.shape) < 0.1] = np.nan
    if task == "frame":
        port, deck = np.random.choice(WORDS, (2, rows)).astype(object)
        frame = pd.DataFrame({"age": x[:, 0], "fare": x[:, 3], "port": port, "deck": deck})
        return frame.astype({"port": object, "deck": object}), np.where(score > 0, "yes", "no")
    if task == "text":
        texts = [" ".join(words) for words in np.random.choice(WORDS, (rows, 6))]
        return np.array(texts, object), np.char.find(texts, "river") // 99 + 1
    return x, (score > 0).astype(np.int64)


def convert(estimator: Any, x: Any) -> Any:
    inputs = [("x", FloatTensorType([None, FEATURES]))]
    library = type(estimator).__module__.partition(".")[0]
    if library == "xgboost":
        return onnxmltools.convert_xgboost(estimator, initial_types=inputs)
    if library == "lightgbm":
        return onnxmltools.convert_lightgbm(estimator, initial_types=inputs)
    return skl2onnx.to_onnx(estimator, x[:1], target_opset={"": 21, "ai.onnx.ml": 3})


def predictions(estimator: Any, x: Any) -> list[np.ndarray]:
    """In the order of an export's outputs: the label, if there is one, and then the numbers."""
    labels = [estimator.predict(x)] if hasattr(estimator, "predict") else []
    for method in ("predict_proba", "transform", "decision_function"):
        if hasattr(estimator, method):
            return [*labels, getattr(estimator, method)(x)]
    return labels


def as_map(labels: np.ndarray, row: np.ndarray) -> onnx.MapProto:
    values = numpy_helper.from_list([np.asarray(value) for value in row])
    if labels.dtype.kind == "i":
        return onnx.MapProto(key_type=onnx.TensorProto.INT64, keys=labels, values=values)
    keys = [label.encode() for label in labels]
    return onnx.MapProto(key_type=onnx.TensorProto.STRING, string_keys=keys, values=values)


def as_declared(array: np.ndarray, declared: onnx.TypeProto, estimator: Any) -> Any:
    if declared.HasField("sequence_type"):
        values = [as_map(estimator.classes_, row) for row in array.astype(np.float32)]
        return onnx.SequenceProto(elem_type=onnx.SequenceProto.MAP, map_values=values)
    tensor = declared.tensor_type
    array = array.astype(onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    return numpy_helper.from_array(
        array.reshape(len(array), -1) if len(tensor.shape.dim) == 2 else array
    )


def export(task: str, estimator: Any, folder: Path) -> None:
    np.random.seed(0)
    x, y = samples(task, TRAINING_ROWS)
    estimator.fit(x, y, **({"categorical_feature": [0]} if task == "categories" else {}))
    model = convert(estimator, x)
    folder.mkdir()
    onnx.save(model, folder / "model.onnx")
    for index, rows in enumerate(TEST_ROWS):
        x, _ = samples(task, rows)
        data = data_set(folder, index)
        columns = {name: x[[name]].to_numpy() for name in x} if task == "frame" else None
        write_tensors(data, "input", columns or {model.graph.input[0].name: x})
        outputs = zip(predictions(estimator, x), model.graph.output, strict=True)
        for position, (array, port) in enumerate(outputs):
            proto = as_declared(array, port.type, estimator)
            (data / f"output_{position}.pb").write_bytes(proto.SerializeToString())


if __name__ == "__main__":
    for name, (task, estimator) in ESTIMATORS.items():
        export(task, clone(estimator), Path(sys.argv[1], name))
