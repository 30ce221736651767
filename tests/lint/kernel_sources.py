"""The runtime's and the kernels' .cpp files are compiled as one, and linked from several folders.

So a local name may stand in no other of them, nor in a header, whose name it would hide. What they
define for others must be marked ONNXCONV_SHARED. This reads them as clang-format lays them out.

The CPU's code does not see into a device's namespace, so the names there may repeat its local ones.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = "sdk/runtime", "sdk/runtime/*", "sdk/kernels/*", "plugins/*/*/kernels"
NO_DECLARATION = re.compile(r"[\s/#}]|$|template|static_assert|using [\w:]+;|[A-Z_]+\(")
TYPE = re.compile(r"(?:struct|class|enum class|enum|using|concept) (?:alignas\(\w+\) )?(\w+)")
OTHER = re.compile(r"(?<![.\w])(\w+(?:::~?\w+)*|operator\W+)(?:\(|\{| =|;|\[)")


@dataclass(frozen=True)
class Declaration:
    file: Path
    line: int
    text: str
    name: str
    is_local: bool
    is_template: bool
    is_for_device: bool


def declarations(file: Path) -> Iterator[Declaration]:
    """Those that begin in the first column."""
    namespaces: list[str] = []
    is_template = False
    for number, text in enumerate(file.read_text().splitlines(), start=1):
        if opened := re.match(r"namespace (?:(\S+) )?\{", text):
            namespaces.append(opened[1] or "")
        elif text.startswith("}  // namespace"):
            namespaces.pop()
        elif text.startswith("template <"):
            is_template = not text.startswith("template <>")
        elif not NO_DECLARATION.match(text) and (found := TYPE.match(text) or OTHER.search(text)):
            is_local = "" in namespaces
            is_for_device = "vulkan" in "::".join(namespaces).split("::")
            yield Declaration(file, number, text, found[1], is_local, is_template, is_for_device)
            is_template = False


def needs_mark(declaration: Declaration) -> bool:
    marked = re.match(r"(\[\[.*\]\] )?(ONNXCONV_SHARED|inline|constexpr) ", declaration.text)
    return not (
        declaration.is_local or declaration.is_template or TYPE.match(declaration.text) or marked
    )


def faults(files: Iterable[Path]) -> Iterator[str]:
    # By a name, and by whether it is looked up from a device's namespace.
    owners = defaultdict(set)
    local_names = set()
    for file in files:
        for each in declarations(file):
            if file.suffix == ".cpp" and needs_mark(each):
                yield f"{file}:{each.line}: {each.name} is neither local nor ONNXCONV_SHARED"
            for from_device in True, each.is_for_device:
                owners[each.name, from_device].add(str(file))
            if file.suffix == ".cpp" and each.is_local and "::" not in each.name:
                local_names.add((each.name, each.is_for_device))
    for name, from_device in sorted(local_names):
        if len(places := owners[name, from_device]) > 1:
            yield f"the local name {name} stands in {' and '.join(sorted(places))}"


def sources(suffix: str = "cpp") -> list[Path]:
    return sorted(file for folder in FOLDERS for file in ROOT.glob(f"{folder}/*.{suffix}"))


def fake_shaders(folder: Path) -> Path:
    """Makes it an include folder with a word for each shader, so that kernels parse unbuilt."""
    kernels = folder / "onnxconv/kernels"
    kernels.mkdir(parents=True, exist_ok=True)
    for shader in *sources("comp"), *ROOT.glob("docs/examples/plugins/*/kernels/*.comp"):
        (kernels / f"{shader.name}.inc").write_text("0\n")
    return folder


def passes() -> bool:
    found = list(faults(sources() + sources("hpp")))
    for fault in found:
        print(fault)
    return not found
