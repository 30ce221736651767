"""Libraries for other systems, built from the wheel. `./dev test-package` runs this."""

import os
import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from tests.cross.systems import ARM_COMPILER, qemu
from tests.end_to_end.support import ROOT, run
from tests.models import catalog, rounding
from tests.models.layout import data_set, read_tensors

HERE = Path(__file__).parent
DIGITS = ROOT / "docs/examples/digits/digits.onnx"
WINE = os.environ | {"WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}


class Case:
    def __init__(self, file, inputs, rounds=False):
        self.file, self.feed, self.rounds = file, inputs, rounds
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.x64quantprecision", "1")
        session = onnxruntime.InferenceSession(file, options)
        self.inputs = [inputs[port.name] for port in session.get_inputs()]
        self.expected = session.run(None, inputs)[0].ravel()

    def compile(self, user, folder, target, *options):
        words = "compile", self.file, "-o", folder, "--name", "net", "--target", target, *options
        return Path(user.run("onnxconv", *words).stdout.strip())

    def check(self, *command, weights="-", threads=2, **options):
        numbers = (f"{x.ndim} {' '.join(map(str, [*x.shape, *x.flat]))}" for x in self.inputs)
        text = f"{weights}\n{threads}\n" + "\n".join(numbers)
        error, *lines = run(*command, input=text, **options).stdout.splitlines()
        assert "but must have rank" in error
        found = np.array(lines, np.float32)
        if not self.rounds:
            np.testing.assert_allclose(found, self.expected, 0, 1e-4 * abs(self.expected).max())
            return
            # As in `./dev models`: twice as far as the least change of the weights moves it.
        model, expected = onnx.load(self.file), {"first": self.expected}
        others = (
            rounding.referee(rounding.nudged(model, seed))(self.feed)
            for seed in range(rounding.NUDGES)
        )
        spread = max(
            rounding.distance({"first": next(iter(each.values())).ravel()}, expected)
            for each in others
        )
        assert rounding.distance({"first": found}, expected) <= rounding.MOST_SPREADS * spread


@pytest.fixture(scope="module", params=["mobilenetv2", "minilm-int8"])
def case(request):
    folder = catalog.ensure(request.param)
    inputs = read_tensors(data_set(folder, 0), "input")
    return Case(folder / "model.onnx", inputs, rounds="int8" in request.param)


@pytest.fixture(scope="module")
def digits():
    pixels = np.loadtxt(DIGITS.with_name("samples.txt"), np.float32)[:, 1:].reshape(-1, 1, 8, 8)
    return Case(DIGITS, {onnxruntime.InferenceSession(DIGITS).get_inputs()[0].name: pixels / 16})


def link_by_zig(user, triple, library, program):
    flags = "-target", triple, "-O2", "-s", "-I", library.parent
    source = HERE / "run_model.c"
    user.run("python", "-m", "ziglang", "cc", *flags, source, library, "-lc++", "-o", program)
    return program


def test_windows_under_wine(user, case, tmp_path):
    folder = tmp_path / "модель 模型"
    library = case.compile(user, folder, "x86_64-windows")
    program = folder / "program.exe"
    run(
        "x86_64-w64-mingw32-gcc",
        "-I",
        folder,
        HERE / "run_model.c",
        library.with_suffix(".lib"),
        "-o",
        program,
    )
    case.check("wine", program, weights=f"Z:{folder}/net.safetensors", env=WINE)


def test_aarch64_under_qemu(user, case, tmp_path):
    library = case.compile(user, tmp_path, "aarch64-linux")
    run(
        ARM_COMPILER,
        "-I",
        tmp_path,
        "-xc",
        HERE / "run_model.c",
        "-xnone",
        library,
        "-o",
        tmp_path / "program",
    )
    for processor in "cortex-a53", "neoverse-n1":
        case.check(*qemu(processor), tmp_path / "program", weights=tmp_path / "net.safetensors")


def test_wasi_under_wasmtime(user, case, tmp_path):
    module = case.compile(user, tmp_path, "wasm32-wasi")
    case.check(
        user.bin / "python",
        HERE / "run_wasm.py",
        module,
        weights=tmp_path / "net.safetensors",
        threads=1,
    )


def test_macos_links(user, case, tmp_path):
    library = case.compile(user, tmp_path, "aarch64-macos")
    program = link_by_zig(user, "aarch64-macos", library, tmp_path / "program")
    assert b"@rpath/net.dylib" in program.read_bytes()


def test_linux_runs_on_old_and_new_processors(user, digits, tmp_path):
    library = digits.compile(user, tmp_path, "x86_64-linux", "--embed-weights")
    run("/usr/bin/gcc", "-I", tmp_path, HERE / "run_model.c", library, "-o", tmp_path / "program")
    digits.check(tmp_path / "program")
    digits.check("qemu-x86_64", "-cpu", "qemu64", tmp_path / "program")


def test_a_program_for_msvcs_abi_uses_the_windows_library(user, digits, tmp_path):
    library = digits.compile(user, tmp_path, "x86_64-windows", "--embed-weights")
    flags = "--target=x86_64-pc-windows-msvc", "-ffreestanding", "-Wall", "-Werror", "-I", tmp_path
    run("/usr/bin/clang", *flags, "-c", HERE / "from_msvc.c", "-o", tmp_path / "main.obj")
    flags = "/nodefaultlib", "/entry:start", "/subsystem:console"
    run("lld-link", *flags, "main.obj", library.with_suffix(".lib").name, cwd=tmp_path)
    run("wine", tmp_path / "main.exe", env=WINE, status=41)


@pytest.mark.parametrize(
    ("target", "triple", "runner"),
    [
        ("x86_64-linux", "x86_64-linux-gnu.2.28", ["qemu-x86_64", "-cpu", "qemu64"]),
        ("x86_64-windows", "x86_64-windows-gnu", ["wine"]),
        ("aarch64-linux", "aarch64-linux-gnu.2.28", qemu("neoverse-n1")),
        ("wasm32-wasi", "wasm32-wasi", ["python", HERE / "run_wasm.py"]),
        ("aarch64-macos", "aarch64-macos", None),
    ],
)
def test_a_static_library_with_its_weights(user, digits, tmp_path, target, triple, runner):
    library = digits.compile(user, tmp_path, target, "--static", "--embed-weights")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["libnet.a", "net_c.h"]
    program = link_by_zig(user, triple, library, tmp_path / "program.exe")
    if runner is not None:
        first = shutil.which(runner[0], path=f"{user.bin}:/usr/bin")
        digits.check(first, *runner[1:], program, threads=1 if "wasi" in target else 2, env=WINE)
