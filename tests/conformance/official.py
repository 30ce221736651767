"""The tests that the onnx package ships, and their copies with symbolic dims."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

import onnx

DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"
GROUPS = ("node", "simple", "pytorch-converted", "pytorch-operator")


def all_tests() -> dict[str, Path]:
    """Each test's folder by its name, such as node/test_abs."""
    return {
        f"{group}/{model.parent.name}": model.parent
        for group in GROUPS
        for model in sorted((DATA / group).glob("*/model.onnx"))
    }


def matches(name: str, pattern: str) -> bool:
    """A pattern is a part of the name, and may hold the shell's wildcards."""
    return fnmatchcase(name, f"*{pattern}*")


def qualified(domain: str, op: str) -> str:
    """An op's name as `onnxconv ops` gives it."""
    return op if domain in ("", "ai.onnx") else f"{domain}::{op}"


def ops_in(nodes: Iterable[onnx.NodeProto]) -> Iterator[str]:
    for node in nodes:
        yield qualified(node.domain, node.op_type)
        for attribute in node.attribute:
            yield from ops_in(attribute.g.node)


def ops_of(folder: Path) -> set[str]:
    return set(ops_in(onnx.load(folder / "model.onnx").graph.node))


def tensor_type(declared: onnx.TypeProto) -> onnx.TypeProto.Tensor:
    """The type of a tensor, or of the tensors in a sequence or an optional."""
    for container in ("optional_type", "sequence_type"):
        if declared.HasField(container):
            return tensor_type(getattr(declared, container).elem_type)
    return declared.tensor_type


def copy_with_symbols(source: Path, target: Path) -> Path:
    """Gives each dim of each input a name of its own, so that nothing about sizes is known."""
    model = onnx.load(source / "model.onnx")
    weights = {weight.name for weight in model.graph.initializer}
    for index, port in enumerate(model.graph.input):
        if port.name not in weights:
            for axis, dim in enumerate(tensor_type(port.type).shape.dim):
                dim.dim_param = f"input{index}_dim{axis}"
    target.mkdir(parents=True)
    onnx.save(model, target / "model.onnx")
    for entry in source.iterdir():
        if entry.name != "model.onnx":
            (target / entry.name).symlink_to(entry)
    return target
