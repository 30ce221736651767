"""Checks that each file uses only its own layer of the code and those below. It needs no build.

A file uses another if it includes it, or names it in a string, as `include_kernel` does.
"""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from tests.lint.flags import ROOT

SDK = {"sdk/include", "sdk/kernels", "sdk/runtime"}
INTERNAL = "sdk/include/onnxconv/internal"
PLUGIN = "plugins"

# What each layer may use beside itself. Each plugin is a layer of its own.
BELOW = {
    "sdk/runtime": set(),
    "sdk/kernels": {"sdk/runtime"},
    "sdk/include": {*SDK, INTERNAL},
    INTERNAL: SDK,
    "sdk/src": {*SDK, INTERNAL},
    PLUGIN: {*SDK, INTERNAL},
    "core": {*SDK, INTERNAL},
    "sdk/driver": {*SDK, INTERNAL, "core", "sdk/cmake"},
    "sdk/testing": {*SDK, INTERNAL, "core", "sdk/driver"},
    "apps": {*SDK, INTERNAL, "core", "sdk/driver"},
    "sdk/cmake": {"sdk/runtime"},
    "sdk/template": SDK,
    "docs/examples": SDK,
}

# The public headers of the layers above the plugins. Suites and example programs include them.
FRONTS = {
    "sdk/include/onnxconv/testing.hpp": "sdk/testing",
    "sdk/include/onnxconv/driver.hpp": "sdk/driver",
}

SOURCE = re.compile(r"\.(c|cpp|h|hpp|inc|comp|glsl)(\.in)?$")
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)')
STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')
FILE_NAME = re.compile(r"[\w./-]+\.(?:cpp|hpp|c|h|comp|glsl)\b")
KERNEL = re.compile(r"(sdk/kernels/.+|plugins/[^/]+/[^/]+/kernels)/[^/]+")


def layer_of(file: str) -> str:
    """The folder that stands for a file's layer."""
    if file in FRONTS:
        return FRONTS[file]
    parts = PurePosixPath(file).parts
    if parts[0] == PLUGIN:
        return "/".join(parts[:3])
    return max((top for top in BELOW if file.startswith(f"{top}/")), key=len, default=parts[0])


def may_use(user: str, used: str) -> bool:
    layer = layer_of(user)
    if used in FRONTS and (layer in ("docs/examples", "sdk/template") or "/tests/" in user):
        return True
    below = BELOW.get(PLUGIN if layer.startswith(PLUGIN) else layer, SDK)
    return layer_of(used) in {layer, *below}


class Tree:
    """The sources of a checkout, by their paths from its root."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.files = sorted(self.walk())
        self.kernels: dict[str, list[str]] = {}
        for file in filter(KERNEL.fullmatch, self.files):
            self.kernels.setdefault(PurePosixPath(file).name, []).append(file)

    def walk(self) -> Iterator[str]:
        for top in ("apps", "core", "docs/examples", "plugins", "sdk"):
            for folder, below, names in os.walk(self.root / top):
                if "CMakeCache.txt" in names:
                    below.clear()
                    continue
                for name in names:
                    if SOURCE.search(name) or (top == PLUGIN and name == "CMakeLists.txt"):
                        yield Path(folder, name).relative_to(self.root).as_posix()

    def find(self, name: str, user: str) -> set[str]:
        """Every file of the tree that `name` can mean in `user`, through any search path."""
        folder = (self.root / user).parent
        places = [folder / name, self.root / name, self.root / "sdk/include" / name]
        # The build makes NAME.comp.inc of a shader.
        plain = os.path.normpath(name).replace(".comp.inc", ".comp")
        if plain.startswith("onnxconv/runtime/"):
            places += self.root.glob(f"sdk/runtime/**/{PurePosixPath(plain).name}")
        if user.endswith("CMakeLists.txt"):
            places.append(Path(os.path.normpath(folder / "kernels" / name)))
        if not (folder / name).is_file():
            kernels = self.kernels.get(plain.removeprefix("onnxconv/kernels/"), [])
            places += [self.root / kernel for kernel in kernels]
        found = (place.resolve() for place in places if place.is_file())
        return {
            place.relative_to(self.root).as_posix()
            for place in found
            if place.is_relative_to(self.root)
        }

    def names_in(self, file: str) -> Iterator[tuple[int, str]]:
        lines = (self.root / file).read_text(errors="replace").splitlines()
        for number, line in enumerate(lines, 1):
            if include := INCLUDE.match(line):
                yield number, include[1]
                continue
            texts = [line] if file.endswith("CMakeLists.txt") else STRING.findall(line)
            yield from ((number, name) for text in texts for name in FILE_NAME.findall(text))

    def faults_in(self, file: str) -> Iterator[str]:
        if (self.root / file).is_symlink():
            yield f"{file}:1: is a link, which hides the layer of its text"
        for number, name in self.names_in(file):
            found = self.find(name, file)
            for used in sorted(found):
                if not may_use(file, used):
                    yield f"{file}:{number}: {layer_of(file)} may not use {used}"
            if not found and ".." in PurePosixPath(name).parts:
                yield f"{file}:{number}: {name} leaves its search path"

    def faults(self) -> Iterator[str]:
        for file in self.files:
            yield from self.faults_in(file)
        for first, *others in self.kernels.values():
            yield from (f"{file}:1: has the name of the kernel file {first}" for file in others)


def passes(root: Path = ROOT) -> bool:
    faults = list(Tree(root).faults())
    print(*faults, sep="\n", end="\n" if faults else "")
    return not faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.lint.layers", description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=ROOT, help="the checkout")
    sys.exit(0 if passes(parser.parse_args().root) else 1)
