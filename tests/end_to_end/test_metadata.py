"""A file's metadata_props reach the command, the class and the C API as the text that they are."""

import json

import onnx
import pytest

from tests.end_to_end.support import cmake_build, onnxconv, parse, run

METADATA = {
    "character": "\n".join(chr(code) for code in range(0x4E00, 0x4E00 + 6000)),
    'a "key" */': 'quotes " \\ )" ??/ {0} \0 7\r\n#include "net_steps.hpp"\n#error',
    "empty": "",
}
PROGRAM = r"""
#include <iostream>

#include "net.hpp"
#include "net_c.h"

int main() {
  const onnxconv::Metadata metadata = onnxconv::models::Net::metadata();
  for (const auto& [key, text] : metadata) std::cout << key << '=' << text << ';';
  onnxconv_metadata entry;
  for (size_t i = 0; net_c_api()->metadata(i, &entry); ++i) {
    std::cout.write(entry.key.data, entry.key.size) << '=';
    std::cout.write(entry.text.data, entry.text.size) << ';';
  }
  return metadata.find("empty") != "" || metadata.find("absent").has_value();
}
"""
PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(app C CXX)
add_subdirectory(generated)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE net)
"""


@pytest.fixture
def file(tmp_path):
    model = parse("g (float[n] x) => (float[n] y) { y = Identity(x) }")
    onnx.helper.set_model_props(model, METADATA)
    onnx.save(model, tmp_path / "net.onnx")
    return tmp_path / "net.onnx"


def test_inspect_gives_it_in_full_only_as_json(file):
    assert json.loads(onnxconv("inspect", file, "--json").stdout)["metadata"] == METADATA
    shown = onnxconv("inspect", file).stdout
    assert '"character"' in shown
    assert len(shown) < 2000


def test_a_program_gets_every_byte(file, tmp_path):
    onnxconv(file, "-o", tmp_path / "generated", "--c-api")
    (tmp_path / "main.cpp").write_text(PROGRAM)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    build = cmake_build(tmp_path, tmp_path / "build", CMAKE_CXX_FLAGS="-Wall -Wextra -Werror")
    run("sh", "-c", "./app > printed", cwd=build)
    expected = "".join(f"{key}={text};" for key, text in METADATA.items())
    assert (build / "printed").read_bytes() == 2 * expected.encode()
