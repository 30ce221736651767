"""What the README shows is what onnxconv does."""

import re

from huggingface_hub import hf_hub_download

from tests.end_to_end.support import ROOT, onnxconv

README = (ROOT / "README.md").read_text()


def test_the_excerpt_is_generated_code(tmp_path):
    excerpt = re.search(r"exactly as it is generated:\n\n```cpp\n(.+?)```", README, re.S)[1]
    assert re.search(r"::forward\(.+return .+^\}$", excerpt, re.S | re.M)
    model = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    onnxconv(model, "-o", tmp_path)
    assert excerpt in (tmp_path / "model.cpp").read_text()


def test_every_page_of_the_manual_is_listed():
    pages = {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}
    assert set(re.findall(r"^\| \[.+?\]\((docs/[^/)]+\.md)\)", README, re.M)) == pages
