"""The runtime's and the kernels' .cpp files are compiled as one, and linked from several folders.

So a local name may stand in no other of them, nor in a header, whose name it would hide. What they
define for others must be marked ONNXCONV_SHARED. This reads them as clang-format lays them out.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = "sdk/runtime", "sdk/kernels/*", "plugins/*/*/kernels"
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
            yield Declaration(file, number, text, found[1], "" in namespaces, is_template)
            is_template = False


def needs_mark(declaration: Declaration) -> bool:
    marked = re.match(r"(\[\[.*\]\] )?(ONNXCONV_SHARED|inline|constexpr) ", declaration.text)
    return not (
        declaration.is_local or declaration.is_template or TYPE.match(declaration.text) or marked
    )


def faults(files: Iterable[Path]) -> Iterator[str]:
    owners = defaultdict(set)
    local_names = set()
    for file in files:
        for each in declarations(file):
            if file.suffix == ".cpp" and needs_mark(each):
                yield f"{file}:{each.line}: {each.name} is neither local nor ONNXCONV_SHARED"
            owners[each.name].add(str(file))
            if file.suffix == ".cpp" and each.is_local and "::" not in each.name:
                local_names.add(each.name)
    for name in sorted(local_names):
        if len(owners[name]) > 1:
            yield f"the local name {name} stands in {' and '.join(sorted(owners[name]))}"


def sources(suffix: str = "cpp") -> list[Path]:
    return sorted(file for folder in FOLDERS for file in ROOT.glob(f"{folder}/*.{suffix}"))


def passes() -> bool:
    found = list(faults(sources() + sources("hpp")))
    for fault in found:
        print(fault)
    return not found
