"""The programs of docs/examples build on toy models. `./dev models` runs them on the real ones."""

import onnx
import onnxruntime

from tests.end_to_end.support import onnxconv, run
from tests.models.generation import EXAMPLES, decode


def build(example, models, folder, target):
    for name, file in models.items():
        onnxconv(EXAMPLES / example / file, "--name", name, "-o", folder / name)
    settings = [f"-DGENERATED={folder}", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"]
    run("cmake", "-GNinja", EXAMPLES / example, "-B", folder / "build", *settings)
    run("cmake", "--build", folder / "build", "--target", target)


def test_generate_feeds_the_cache_back(tmp_path):
    build("generate", {"language_model": "toy.onnxtxt"}, tmp_path, "generate")
    weights = tmp_path / "language_model/language_model.safetensors"
    found = run(tmp_path / "build/generate", weights, "1", "1", "12", input="3 1 4").stdout
    model = onnx.parser.parse_model((EXAMPLES / "generate/toy.onnxtxt").read_text())
    expected = decode(onnxruntime.InferenceSession(model.SerializeToString()), [3, 1, 4], 12, {})
    assert len(set(expected.tokens)) > 3
    assert list(map(int, found.split())) == expected.tokens


def test_transcribe_compiles(tmp_path):
    models = {f"whisper_{part}": f"{part}.onnxtxt" for part in ("encoder", "decoder")}
    build("transcribe", models, tmp_path, "CMakeFiles/transcribe.dir/main.cpp.o")
