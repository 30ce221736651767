"""The address sanitizer sees into the arena, and finds nothing wrong with its proper use."""

from pathlib import Path

import pytest

from tests.end_to_end.support import ROOT, run

SOURCES = [ROOT / f"sdk/runtime/{name}.cpp" for name in ("error", "memory", "pages", "shape")]
MISUSES = ["past_a_full_block", "into_padding", "before", "after_free", "into_free_room"]


@pytest.fixture(scope="module", params=["g++ -O0", "g++ -O2", "clang++-22 -O0"])
def program(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("poison")
    (folder / "onnxconv").mkdir()
    (folder / "onnxconv/runtime").symlink_to(ROOT / "sdk/runtime")
    sources = [Path(__file__).parent / "service/arena.cpp", *SOURCES]
    (folder / "all.cpp").write_text("".join(f'#include "{source}"\n' for source in sources))
    flags = ["-std=c++20", "-fsanitize=address", "-I", folder]
    run(*request.param.split(), *flags, folder / "all.cpp", "-o", folder / "arena")
    return folder / "arena"


@pytest.mark.parametrize("memory", ["heap", "buffer"])
def test_blocks_take_the_first_gap_and_keep_their_contents(program, memory):
    run("setarch", "-R", program, memory, "proper_use")


@pytest.mark.parametrize("memory", ["heap", "buffer"])
@pytest.mark.parametrize("misuse", MISUSES)
def test_a_read_outside_a_tensor_is_reported(program, memory, misuse):
    report = run("setarch", "-R", program, memory, misuse, status=1).stderr
    assert "AddressSanitizer: use-after-poison" in report
    assert "misuse" in report.split("#0")[1].splitlines()[0]
