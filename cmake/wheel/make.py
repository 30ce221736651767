"""Writes build/wheel/*.whl: the Python package, with a whole installation in its folder."""

import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.hash import ELFHashTable

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
OUTPUT = ROOT / "build/wheel"


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def module(*arguments: str | Path) -> str:
    return run(sys.executable, "-m", *arguments)


def unpack_package(work: Path) -> Path:
    source = shutil.copytree(ROOT / "apps/python", work / "source")
    module("pip", "wheel", "--no-deps", "--no-build-isolation", "--no-index", "-w", work, source)
    module("wheel", "unpack", "-d", work / "unpacked", *work.glob("*.whl"))
    return next((work / "unpacked").iterdir())


def replace_links(libraries: Path) -> None:
    """A wheel holds no links, so each library takes the name by which it is loaded."""
    shutil.rmtree(libraries / "cxx")
    for file in list(libraries.iterdir()):
        if file.is_symlink():
            file.unlink()
    for file in list(libraries.glob("lib*.so*")):
        run("strip", "--strip-unneeded", file)
        file.rename(libraries / run("patchelf", "--print-soname", file))


def rename_versions(file: Path) -> None:
    """Gives the versions of the C++ library's symbols other names, of the same length."""
    data = bytearray(file.read_bytes())
    with file.open("rb") as stream:
        places = {
            section.name: slice(section["sh_offset"], section["sh_offset"] + section["sh_size"])
            for section in ELFFile(stream).iter_sections()
        }
    names = places[".dynstr"]
    for old in set(re.findall(rb"\0((?:GLIBCXX|CXXABI)_[\w.]+)(?=\0)", data[names])):
        new = b"OC" + old[2:]
        data[names] = data[names].replace(old + b"\0", new + b"\0")
        before, after = (ELFHashTable.elf_hash(name).to_bytes(4, "little") for name in (old, new))
        for table in filter(None, map(places.get, (".gnu.version_d", ".gnu.version_r"))):
            data[table] = data[table].replace(before, after)
    file.write_bytes(data)


def make_cpp_library_private(package: Path) -> None:
    """manylinux leaves its names to the system, whose C++ library may be too old for us."""
    libraries = package / "lib/onnxconv"
    (libraries / "libgcc_s.so.1").unlink()
    old, new = "libstdc++.so.6", "libstdc++-onnxconv.so.6"
    run("patchelf", "--set-soname", new, (libraries / old).rename(libraries / new))
    for file in package / "bin/onnxconv", *(package / "lib").rglob("*.so*"):
        # The binding shares its process, and its exceptions, with Python's other modules.
        if not file.name.startswith("_native"):
            run("patchelf", "--replace-needed", old, new, file)
            rename_versions(file)
    for plugin in (libraries / "plugins").iterdir():
        run("patchelf", "--set-rpath", "$ORIGIN/..", plugin)


def add_installation(tree: Path) -> None:
    package = tree / "onnxconv"
    run("cmake", "--install", ROOT / "build", "--strip", "--prefix", package)
    shutil.rmtree(package / "share/onnxconv/python")
    replace_links(package / "lib/onnxconv")
    # The start-up code of conda's C library claims x86-64-v2, of which it uses nothing.
    run("objcopy", "--remove-section=.note.gnu.property", package / "bin/onnxconv")
    make_cpp_library_private(package)
    data = tree / f"{tree.name}.data"
    scripts, cmake = data / "scripts", data / "data/share/cmake/onnxconv"
    for file, folder in [
        (HERE / "onnxconv", scripts),
        (HERE / "onnxconvConfig.cmake", cmake),
        (ROOT / "build/onnxconvConfigVersion.cmake", cmake),
    ]:
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder)


def pack(tree: Path, system: str, folder: Path) -> Path:
    facts = next(tree.glob("*.dist-info/WHEEL"))
    text = facts.read_text().replace("Root-Is-Purelib: true", "Root-Is-Purelib: false")
    facts.write_text(re.sub("Tag: .*", f"Tag: cp310-abi3-{system}", text))
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    module("wheel", "pack", "-d", folder, tree)
    return next(folder.glob("*.whl"))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        tree = unpack_package(work)
        add_installation(tree)
        draft = pack(tree, f"linux_{platform.machine()}", work / "draft")
        report = module("auditwheel", "show", "--json", draft)
        system = json.loads(report)["overall_tag"]
        if not system.startswith("manylinux"):
            sys.exit(f"the wheel needs more than a manylinux system has:\n{report}")
        print(pack(tree, system, OUTPUT))


if __name__ == "__main__":
    main()
