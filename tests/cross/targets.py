"""`./dev cross` runs this. docs/targets.md lists the system packages that it needs."""

import io
import os
import re
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from tests.cross.support import DIGITS, buffer_bytes, build_bare, forbidden_symbols
from tests.cross.systems import ARM, ARM_COMPILER, EIGEN, STRICT, arm, cross, qemu
from tests.end_to_end.support import ROOT, cmake_build, onnxconv, run, vulkan_headers
from tests.models import catalog
from tests.models.layout import data_set, read_tensors

HERE = Path(__file__).parent


class Classifier:
    """A converted model, an input, and what ONNX Runtime gives for it."""

    def __init__(self, file, pixels, folder, *options):
        self.folder, self.shape = folder, pixels.shape
        onnxconv(file, "-o", folder / "generated", "--name", "classifier", *options)
        pixels.tofile(folder / "pixels")
        session = onnxruntime.InferenceSession(file)
        (self.expected,) = session.run(None, {session.get_inputs()[0].name: pixels})

    def build(self, folder, **settings):
        generated = self.folder / "generated"
        return cmake_build(HERE, folder, GENERATED=generated, MAIN="hosted.cpp", **settings)

    def run(self, *command, threads=2, **options):
        files = [self.folder / "generated/classifier.safetensors", threads, self.folder / "pixels"]
        return run(*command, *map(str, [*files, *self.shape]), **options)

    def check(self, *command, **options):
        found = np.loadtxt(io.StringIO(self.run(*command, **options).stdout))
        np.testing.assert_allclose(found, self.expected.ravel(), 0, 1e-4 * abs(self.expected).max())


def convert_digits(folder, *options):
    pixels = np.loadtxt(DIGITS / "samples.txt", np.float32)[:, 1:].reshape(-1, 1, 8, 8) / 16
    return Classifier(DIGITS / "digits.onnx", pixels, folder, *options)


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    return convert_digits(tmp_path_factory.mktemp("digits"))


@pytest.fixture(scope="module")
def mobilenet(tmp_path_factory):
    folder = catalog.ensure("mobilenetv2")
    (pixels,) = read_tensors(data_set(folder, 0), "input").values()
    return Classifier(folder / "model.onnx", pixels, tmp_path_factory.mktemp("mobilenet"))


@pytest.fixture(params=["digits", "mobilenet"])
def model(request):
    return request.getfixturevalue(request.param)


def test_aarch64_with_neon(model, tmp_path):
    program = model.build(tmp_path, **cross("Linux", "aarch64", ARM_COMPILER)) / "program"
    assert "fmla\tv" in run("aarch64-linux-gnu-objdump", "-d", program).stdout
    model.check(*qemu("cortex-a53"), program)


def test_one_program_runs_on_old_and_new_arm_processors(digits, tmp_path):
    neon, dotprod, i8mm = (march for march, _ in ARM.values())
    settings = cross("Linux", "aarch64", ARM_COMPILER)
    build = digits.build(tmp_path, ONNXCONV_ARCH=f"{dotprod};{i8mm};{neon}", **settings)
    # The A64FX has version 8.2 of the architecture, but no dot products.
    choices = {"cortex-a53": neon, "cortex-a72": neon, "a64fx": neon, "max": i8mm}
    for processor, march in (choices | {"cortex-a76": dotprod, "neoverse-n1": dotprod}).items():
        digits.check(*qemu(processor), "-d", "in_asm", "-D", tmp_path / "log", build / "program")
        entered = re.findall(
            r"^IN: _ZNK?8onnxconv6models\w+\.(armv\w+)", (tmp_path / "log").read_text(), re.M
        )
        assert set(entered) == {re.sub(r"\W", "_", march)}, processor


def test_an_arm_processor_that_is_too_old_gets_an_error(digits, tmp_path):
    settings = cross("Linux", "aarch64", ARM_COMPILER)
    program = digits.build(tmp_path, ONNXCONV_ARCH=ARM["i8mm"][0], **settings) / "program"
    for processor, lacked in ("cortex-a53", "lse rdma dotprod i8mm"), ("neoverse-n1", "i8mm"):
        printed = digits.run(*qemu(processor), program, status=1).stderr
        assert f"was not built for this processor, which lacks {lacked}." in printed


def test_a_compiled_library_checks_an_arm_processor(tmp_path):
    march, processor = ARM["dotprod"]
    library, program = tmp_path / "classifier.so", tmp_path / "program"
    options = ["-o", tmp_path, "--name", "classifier", "--march", march]
    onnxconv("compile", DIGITS / "digits.onnx", *options, env=os.environ | arm(processor))
    run(ARM_COMPILER, "-I", ROOT, "-xc", HERE / "loads_weights.c", "-xnone", library, "-o", program)
    weights = library.with_suffix(".safetensors")
    run(*qemu(processor), program, weights)
    printed = run(*qemu("cortex-a72"), program, weights, status=1).stderr
    assert "was not built for this processor, which lacks lse rdma dotprod." in printed


def test_webassembly_under_node(model, tmp_path):
    root = Path(run("em-config", "EMSCRIPTEN_ROOT").stdout.strip())
    model.build(
        tmp_path,
        CMAKE_TOOLCHAIN_FILE=root / "cmake/Modules/Platform/Emscripten.cmake",
        CMAKE_CXX_FLAGS=f"{STRICT} -msimd128 -fwasm-exceptions",
        CMAKE_EXE_LINKER_FLAGS="-sNODERAWFS -sALLOW_MEMORY_GROWTH",
        **EIGEN,
    )
    model.check("node", tmp_path / "program.js", threads=1)


def test_windows_with_mingw(digits, tmp_path):
    settings = cross("Windows", "AMD64", "x86_64-w64-mingw32-g++-posix")
    digits.build(tmp_path, ONNXCONV_ARCH="x86-64-v3", CMAKE_EXE_LINKER_FLAGS="-static", **settings)
    digits.check("wine", tmp_path / "program.exe", env=os.environ | {"WINEDEBUG": "-all"})


def test_vulkan_on_windows(tmp_path):
    """Wine hands Vulkan's calls to this system's driver, but only if it has a display."""
    digits = convert_digits(tmp_path, "--device=vulkan", "--no-fallback")
    headers = vulkan_headers(tmp_path / "include")
    settings = cross("Windows", "AMD64", "x86_64-w64-mingw32-g++-posix")
    settings |= {"ONNXCONV_VULKAN_HEADERS": headers, "CMAKE_EXE_LINKER_FLAGS": "-static"}
    program = digits.build(tmp_path / "build", **settings) / "program.exe"
    variables = {"WINEDEBUG": "-all", "WINEPREFIX": str(tmp_path / "wine")}
    digits.check("xvfb-run", "--auto-servernum", "wine", program, env=os.environ | variables)


def test_a_library_for_windows_by_mingw(digits, tmp_path):
    options = "-o", tmp_path, "--name", "net", "--march", "x86-64,x86-64-v3"
    compiler = "x86_64-w64-mingw32-g++-posix"
    onnxconv("compile", DIGITS / "digits.onnx", *options, env=os.environ | {"CXX": compiler})
    source = ROOT / "tests/install/run_model.c"
    run("x86_64-w64-mingw32-gcc", "-I.", source, "net.lib", cwd=tmp_path)
    pixels = np.fromfile(digits.folder / "pixels", np.float32)
    text = " ".join(map(str, ["net.safetensors\n", 2, 4, *digits.shape, *pixels]))
    _, *lines = run("wine", "a.exe", input=text, cwd=tmp_path).stdout.splitlines()
    np.testing.assert_allclose(np.array(lines, float), digits.expected.ravel(), 0, 1e-4)


def test_the_source_compiles_for_androids_abi(mobilenet, tmp_path):
    """Debian's headers for AArch64 stand in for the NDK's."""
    system = Path("/usr/aarch64-linux-gnu/include")
    (cxx,) = system.glob("c++/*")
    folders = (
        cxx,
        cxx / "aarch64-linux-gnu",
        system,
        Path(os.environ["CONDA_PREFIX"], "include/eigen3"),
    )
    generated = mobilenet.folder / "generated"
    (tmp_path / "all.cpp").write_text(
        "".join(f'#include "{file}"\n' for file in generated.rglob("*.cpp"))
    )
    flags = (
        "--target=aarch64-linux-android24",
        "-std=c++20",
        "-fPIC",
        "-nostdlibinc",
        *STRICT.split(),
    )
    includes = "-I", generated, *(f"-isystem{folder}" for folder in folders)
    run("/usr/bin/clang++", *flags, *includes, "-c", "all.cpp", cwd=tmp_path)
    assert "__emutls_v" in run("aarch64-linux-gnu-nm", tmp_path / "all.o").stdout


def test_cortex_m_without_an_allocator(tmp_path):
    flags = "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -Wno-psabi"
    program = build_bare(
        tmp_path,
        buffer_bytes(),
        CMAKE_EXE_LINKER_FLAGS="--specs=nano.specs --specs=nosys.specs",
        **cross("Generic", "arm", "arm-none-eabi-g++", flags),
    )
    assert "forward" in run("arm-none-eabi-nm", program).stdout
    assert forbidden_symbols(program, "arm-none-eabi-nm") == set()


def test_one_program_runs_on_old_and_new_processors(digits, tmp_path):
    compiler = {"CMAKE_CXX_COMPILER": "/usr/bin/g++"}
    program = digits.build(tmp_path, ONNXCONV_ARCH="x86-64;x86-64-v2;x86-64-v4", **compiler)
    digits.check(program / "program")
    # QEMU 7.2 cannot run the AVX2 build: it faults on the lanes that a masked load leaves out.
    for processor, is_v2 in ("qemu64", False), ("Nehalem", True):
        log = ["-d", "in_asm", "-D", tmp_path / "log"]
        digits.check("qemu-x86_64", "-cpu", processor, *log, program / "program")
        assert ("x86_64_v2" in (tmp_path / "log").read_text()) == is_v2


def test_a_processor_that_is_too_old_gets_an_error(digits, tmp_path):
    build = digits.build(tmp_path, ONNXCONV_ARCH="x86-64-v3", CMAKE_CXX_COMPILER="/usr/bin/g++")
    printed = digits.run("qemu-x86_64", "-cpu", "Nehalem", build / "program", status=1).stderr
    assert "was not built for this processor, which lacks AVX AVX2 FMA" in printed
