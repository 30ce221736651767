"""Commands as they run for a user who has the system's tools and not our environment."""

import os
import re
from pathlib import Path

from tests.end_to_end.support import ROOT, run

# Our environment's Python has the reference implementations that plugin suites compare with.
KEPT = {"ONNXCONV_PYTHON": os.environ["CONDA_PREFIX"] + "/bin/python", "HOME": os.environ["HOME"]}


# It also stands in for the Vulkan SDK and a driver.
WITH_VULKAN = [
    f"VULKAN_SDK={os.environ['CONDA_PREFIX']}",
    f"LD_LIBRARY_PATH={os.environ['CONDA_PREFIX']}/lib",
    *(f"{name}={value}" for name, value in os.environ.items() if name.startswith("VK_")),
    "ONNXCONV_VULKAN_VALIDATE=1",
]


def install_and_move(folder):
    run("cmake", "--install", ROOT / "build", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def as_user(prefix, *command, **options):
    path = f"{prefix}/bin:/usr/bin:/bin"
    return run(*command, env=KEPT | {"PATH": path, "CXX": "clang++", "CC": "clang"}, **options)


def build_as_user(prefix, project, build, *settings):
    as_user(prefix, "cmake", "-S", project, "-B", build, *settings)
    return as_user(prefix, "cmake", "--build", build, "--parallel", str(os.cpu_count()))


def broken_links(manual):
    """The links of the pages in a folder that lead to no file, or to no heading."""
    broken = []
    for page in sorted(Path(manual).rglob("*.md")):
        text = re.sub("```.*?```|`[^`\n]*`", "code", page.read_text(), flags=re.S)
        for link in (
            re.findall(r"\]\((?!http)([^) ]+)\)", text) if "licenses" not in page.parts else []
        ):
            name, _, anchor = link.partition("#")
            file = page.parent / name if name else page
            if not file.exists() or (anchor and anchor not in anchors(file)):
                broken.append(f"{page.name}: {link}")
    return broken


def anchors(page):
    headings = re.findall("^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
