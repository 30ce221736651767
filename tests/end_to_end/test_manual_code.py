"""The C++ that the manual works through is that of an example, which test_installed.py builds."""

import re

import pytest

from tests.end_to_end.support import ROOT

PAGE = (ROOT / "docs/folds-and-rewrites.md").read_text()
BLOCKS = re.findall(r"^```cpp\n(.+?)^```$", PAGE, re.S | re.M)
SOURCES = [file.read_text() for file in ROOT.glob("docs/examples/plugins/magnitude/**/*.[ch]pp")]


def test_every_block_is_found():
    assert len(BLOCKS) == PAGE.count("```cpp") > 0


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: block.strip().splitlines()[0])
def test_a_block_stands_in_the_example(block):
    assert any(f"\n{block}" in f"\n{source}" for source in SOURCES)
