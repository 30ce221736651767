"""onnxconv::driver in an installed tree that was moved, used with the system's CMake and g++."""

import re
from pathlib import Path

import onnx
import pytest

from tests.end_to_end.support import ROOT, contents, onnxconv, parse, run
from tests.install.support import as_user, build_as_user, install_and_move

pytestmark = pytest.mark.skipif(
    not all(Path("/usr/bin", tool).exists() for tool in ("g++", "cmake", "make", "nm")),
    reason="needs the system's g++, cmake, make and nm",
)

DIGITS = ROOT / "docs/examples/digits/digits.onnx"
SYSTEM_GCC = "-DCMAKE_CXX_COMPILER=/usr/bin/g++"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install_and_move(tmp_path_factory.mktemp("installed"))


@pytest.fixture(scope="module")
def convert(prefix, tmp_path_factory):
    """Runs the example, with no command to be found, and gives the lines that it printed."""
    build = tmp_path_factory.mktemp("example")
    build_as_user(prefix, prefix / "share/doc/onnxconv/examples/convert", build, SYSTEM_GCC)

    def call(*words, **options):
        result = run(build / "convert", *words, env={}, **options)
        assert result.stderr == ""
        return result.stdout.splitlines()

    return call


def test_a_path_and_bytes_give_what_the_command_gives(convert, tmp_path):
    options = ["--name", "net", "--c-api", "--disable-rewrite", "conv_epilogue"]
    onnxconv(DIGITS, "-o", tmp_path / "command", *options)
    assert convert(DIGITS, tmp_path / "path", *options) == []
    with DIGITS.open("rb") as file:
        assert convert("-", tmp_path / "bytes", *options, stdin=file) == []
    expected = contents(tmp_path / "command")
    assert "net_c.h" in expected
    assert contents(tmp_path / "path") == contents(tmp_path / "bytes") == expected


def test_problems_are_values_and_the_earlier_output_stays(convert, tmp_path):
    convert(DIGITS, tmp_path / "out", "--name", "net")
    before = contents(tmp_path / "out")
    onnx.save(
        parse("g (float[2] x) => (float[] y) { a = Odd(x) y = Odder(a) }"), tmp_path / "net.onnx"
    )
    lines = convert(tmp_path / "net.onnx", tmp_path / "out", status=1)
    assert all(line.startswith("error: ") for line in lines)
    assert sum("Odd" in line for line in lines) >= 2
    [line] = convert("-", tmp_path / "out", input="no model", status=1)
    assert "not an ONNX model" in line
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--wrong", "--wrong"),
        ("other.onnx", "is no option"),
        ("-o elsewhere", "--output"),
        ("--disable-rewrite lower_cnv", "lower_conv"),
        ("--plugin-option absent.key=1", "names no loaded plugin"),
    ],
)
def test_a_wrong_option_is_an_error(convert, tmp_path, options, cause):
    [line] = convert(DIGITS, "out", *options.split(), cwd=tmp_path, status=1)
    assert line.startswith("error: ")
    assert cause in line
    assert list(tmp_path.iterdir()) == []


def test_warnings_and_the_trace_are_values(convert, tmp_path):
    *trace, warning = convert(DIGITS, tmp_path, "--trace-rewrites", "--plugin-option", "conv.a=1")
    assert any("lower_conv fired" in line for line in trace)
    assert warning.startswith("warning: ")
    assert "conv.a" in warning


def test_external_data_needs_a_path(convert, tmp_path):
    model = tmp_path / "net.onnx"
    onnx.save(onnx.load(DIGITS), model, save_as_external_data=True, location="net.data")
    assert convert(model, tmp_path / "path") == []
    with model.open("rb") as file:
        lines = convert("-", "bytes", stdin=file, cwd=tmp_path, status=1)
    assert "give the model's path" in lines[0]


def test_it_shows_nothing_of_the_libraries_behind_it(prefix):
    def symbols(name, *options):
        listing = as_user(prefix, "nm", "-DC", *options, prefix / f"lib/libonnxconv_{name}.so")
        return [line[19:] for line in listing.stdout.splitlines()]

    exported = symbols("driver", "--defined-only")
    assert [name.split("(")[0] for name in exported] == ["onnxconv::driver::convert"] * 2
    assert symbols("converter", "--defined-only") == ["onnxconv_driver_entry"]
    foreign = re.compile(r"protobuf|absl|\bonnx(::|/|\.|_)|libonnx\.|fmt|boost")
    assert not foreign.search("\n".join(symbols("driver")))
    needed = as_user(prefix, "ldd", prefix / "lib/libonnxconv_driver.so").stdout
    assert not foreign.search(needed.replace(str(prefix), ""))


def test_the_header_needs_only_the_standard_library(prefix):
    header = prefix / "include/onnxconv/driver.hpp"
    assert all(
        re.fullmatch(r"<\w+>", name) for name in re.findall("#include (.+)", header.read_text())
    )
    as_user(
        prefix,
        "/usr/bin/g++",
        "-std=c++20",
        "-fsyntax-only",
        "-include",
        header,
        "-xc++",
        "/dev/null",
    )


def test_a_program_keeps_its_own_protobuf(prefix, tmp_path):
    build_as_user(prefix, ROOT / "tests/install/own_protobuf", tmp_path / "build", SYSTEM_GCC)
    assert "libprotobuf.so " in as_user(prefix, "ldd", tmp_path / "build/convert").stdout
    run(tmp_path / "build/convert", DIGITS, tmp_path / "out", env={})
    assert (tmp_path / "out/digits.cpp").exists()
