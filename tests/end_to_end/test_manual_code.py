"""The code that the manual works through is that of examples, which test_installed.py builds."""

import re

import pytest

from tests.end_to_end.support import ROOT

EXAMPLES = {"folds-and-rewrites.md": "magnitude", "devices.md": "unit_rows"}


def blocks_of(page):
    return re.findall(
        r"^```(?:cpp|glsl)\n(.+?)^```$", (ROOT / "docs" / page).read_text(), re.S | re.M
    )


@pytest.mark.parametrize("page", EXAMPLES)
def test_every_block_is_found(page):
    text = (ROOT / "docs" / page).read_text()
    assert len(blocks_of(page)) == text.count("```cpp") + text.count("```glsl") > 0


@pytest.mark.parametrize(
    ("page", "block"),
    [(page, block) for page in EXAMPLES for block in blocks_of(page)],
    ids=lambda text: text.strip().splitlines()[0],
)
def test_a_block_stands_in_the_example(page, block):
    files = (ROOT / "docs/examples/plugins" / EXAMPLES[page]).rglob("*.*")
    assert any(f"\n{block}" in f"\n{file.read_text()}" for file in files)
