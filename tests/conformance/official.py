"""The official tests of two releases of ONNX, and their copies with symbolic dims."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

import onnx

from tests import environments
from tests.conformance.names import qualified

# This release ships its tests. They cover the opsets that the newest has moved on from.
SHIPPED = Path(onnx.__file__).parent / "backend" / "test" / "data"
GROUPS = ("node", "simple", "pytorch-converted", "pytorch-operator")
OLDER = onnx.__version__.rpartition(".")[0]
NEWEST = environments.pinned_version(environments.NEWEST, "onnx").rpartition(".")[0]


def ensure_newest() -> Path:
    """The folder of the newest release's tests, which appears whole or not at all."""
    folder = environments.ROOT / "build" / f"onnx-{NEWEST}"
    if not folder.exists():
        draft = folder.with_name(f"{folder.name}-draft")
        shutil.rmtree(draft, ignore_errors=True)
        (draft / "node").mkdir(parents=True)
        arguments: environments.Command = ["tests.conformance.make_newest", draft / "node"]
        environments.run_module(environments.NEWEST, arguments)
        draft.rename(folder)
    return folder


def all_tests() -> dict[str, Path]:
    """Each test's folder by its name, such as 1.22/node/test_abs."""
    return {
        f"{release}/{group}/{model.parent.name}": model.parent
        for release, folder in ((NEWEST, ensure_newest()), (OLDER, SHIPPED))
        for group in GROUPS
        for model in sorted((folder / group).glob("*/model.onnx"))
    }


def tally(passes: dict[str, bool]) -> dict[str, tuple[int, int]]:
    """For each release, how many of its tests pass and how many there are."""
    results = defaultdict(list)
    for name, passed in passes.items():
        results[name.partition("/")[0]].append(passed)
    return {release: (sum(each), len(each)) for release, each in results.items()}


def matches(name: str, pattern: str) -> bool:
    """A pattern is a part of the name, and may hold the shell's wildcards."""
    return fnmatchcase(name, f"*{pattern}*")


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
