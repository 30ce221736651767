"""The lint holds the layers of the code: it passes on the checkout, and finds what is planted."""

import shutil
import sys

import pytest

from tests.end_to_end.support import ROOT, run

EXPAND = "plugins/tensor/expand"
GATHER = "plugins/tensor/gather/kernels/gather.hpp"
APP = "apps/commands/commands.hpp"
CORE = "core/convert.hpp"
DRIVER = "sdk/driver/planted.hpp"
TESTING = "sdk/testing/suite.hpp"
SHADER = "plugins/tensor/gather/kernels/planted.comp"
INTERNAL = "sdk/include/onnxconv/internal/planted.hpp"

# A folder, a line for a new file in it, and the file that the lint must say it may not use.
FORBIDDEN = [
    (f"{EXPAND}/kernels", '#include "onnxconv/kernels/gather.hpp"', GATHER),
    (EXPAND, "  #  include <onnxconv/kernels/gather.hpp>", GATHER),
    (EXPAND, 'include_kernel("gather.hpp");', GATHER),
    (EXPAND, 'const char* headers = "expand.hpp gather.hpp";', GATHER),
    (EXPAND, '#define HEADER "onnxconv/kernels/gather.hpp"', GATHER),
    (EXPAND, '#include "../gather/kernels/gather.hpp"', GATHER),
    (EXPAND, '#include "onnxconv/runtime/../kernels/gather.hpp"', GATHER),
    (EXPAND, f'#include "onnxconv/../../../{GATHER}"', GATHER),
    (f"{EXPAND}/kernels", '#include "onnxconv/kernels/planted.comp.inc"', SHADER),
    (EXPAND, 'kernel_text("planted.comp");', SHADER),
    (EXPAND, f'#include "{CORE}"', CORE),
    (EXPAND, '#include "../../../sdk/src/host.hpp"', "sdk/src/host.hpp"),
    (EXPAND, '#include "onnxconv/testing.hpp"', "sdk/include/onnxconv/testing.hpp"),
    (f"{EXPAND}/tests", f'#include "{TESTING}"', TESTING),
    ("sdk/runtime", '#include "onnxconv/kernels/cast.hpp"', "sdk/kernels/numbers/cast.hpp"),
    ("sdk/runtime", '#include "onnxconv/abi.h"', "sdk/include/onnxconv/abi.h"),
    ("sdk/kernels/windows", '#include "onnxconv/kernels/gather.hpp"', GATHER),
    ("sdk/kernels/windows", '#include "onnxconv/plugin.hpp"', "sdk/include/onnxconv/plugin.hpp"),
    ("sdk/include/onnxconv/sdk", f'#include "{CORE}"', CORE),
    ("sdk/include/onnxconv/internal", f'#include "{APP}"', APP),
    ("sdk/src", 'include_kernel("gather.hpp");', GATHER),
    ("core/emit", '#include "onnxconv/kernels/gather.hpp"', GATHER),
    ("core/emit", f'#include "{DRIVER}"', DRIVER),
    ("core/emit", f'#include "{TESTING}"', TESTING),
    ("core/emit", f'#include "../../{APP}"', APP),
    ("sdk/driver", f'#include "{TESTING}"', TESTING),
    ("sdk/driver", f'#include "{APP}"', APP),
    ("sdk/testing", f'#include "{APP}"', APP),
    ("sdk/new_folder", f'#include "{APP}"', APP),
    ("docs/examples/plugins/snake", '#include "onnxconv/internal/planted.hpp"', INTERNAL),
    ("docs/examples/plugins/snake", '#include "onnxconv/sdk/../internal/planted.hpp"', INTERNAL),
]

ALLOWED = [
    (EXPAND, 'include_kernel("expand.hpp");'),
    (EXPAND, '#include "onnxconv/kernels/cast.hpp"'),
    (EXPAND, '#include "onnxconv/internal/planted.hpp"'),
    (f"{EXPAND}/tests", '#include "onnxconv/testing.hpp"'),
    ("sdk/testing", f'#include "{DRIVER}"'),
]

# A new file, its text, and what the lint must say of it.
OTHERS = [
    (f"{EXPAND}/kernels/tile.hpp", "", "1: has the name of the kernel file"),
    ("sdk/kernels/windows/pool.hpp", "", "1: has the name of the kernel file"),
    (
        f"{EXPAND}/kernels/a.glsl",
        '#include "onnxconv/kernels/planted.comp"',
        f"1: {EXPAND} may not",
    ),
    (
        f"{EXPAND}/lost.cpp",
        '\n#include "../../../../elsewhere.hpp"',
        "2: ../../../../elsewhere.hpp",
    ),
    (
        "plugins/tensor/new/CMakeLists.txt",
        "onnxconv_add_plugin(new\n  LINK_KERNELS ../../gather/kernels/gather.hpp)",
        f"2: plugins/tensor/new may not use {GATHER}",
    ),
]


def lint(root, status):
    return run(sys.executable, "-m", "tests.lint.layers", root, cwd=ROOT, status=status).stdout


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    root = tmp_path_factory.mktemp("checkout")
    for folder in ("apps", "core", "docs/examples", "plugins", "sdk"):
        shutil.copytree(ROOT / folder, root / folder, ignore=shutil.ignore_patterns("build"))
    files = {DRIVER: "", INTERNAL: "", SHADER: ""} | {file: text for file, text, _ in OTHERS}
    for number, (folder, line, *_) in enumerate(FORBIDDEN + ALLOWED):
        files[f"{folder}/planted_{number}.hpp"] = f"#pragma once\n\n{line}\n"
    for file, text in files.items():
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).write_text(text)
    (root / EXPAND / "linked.hpp").symlink_to(root / GATHER)
    return lint(root, status=1).splitlines()


def test_the_checkout_passes():
    assert lint(ROOT, status=0) == ""


@pytest.mark.parametrize("number", range(len(FORBIDDEN)))
def test_a_forbidden_use_is_named(faults, number):
    folder, _, used = FORBIDDEN[number]
    [fault] = [line for line in faults if line.startswith(f"{folder}/planted_{number}.hpp:3: ")]
    assert fault.endswith(f" may not use {used}")


@pytest.mark.parametrize(
    ("file", "_", "message"), [*OTHERS, (f"{EXPAND}/linked.hpp", "", "1: is a link")]
)
def test_another_way_round_is_named(faults, file, _, message):
    assert any(line.startswith(f"{file}:{message}") for line in faults), faults


def test_an_allowed_use_passes(faults):
    names = [f"/planted_{len(FORBIDDEN) + number}.hpp" for number in range(len(ALLOWED))]
    assert [line for line in faults if any(name in line for name in names)] == []
