"""A program on a folder that was converted for Vulkan, and a driver that misbehaves."""

import os
import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from tests.end_to_end.support import (
    cmake_build,
    contents,
    onnxconv,
    run,
    vulkan_headers,
    with_random_weights,
)

PROJECT = Path(__file__).parent / "vulkan"
MODEL = with_random_weights(PROJECT / "net.onnxtxt", 2, seed=1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vulkan")
    onnx.save(MODEL, folder / "net.onnx")
    options = "--device", "vulkan", "--no-fallback", "--state", "past=present"
    onnxconv(folder / "net.onnx", "-o", folder / "net", *options)
    flags = "-Wall -Wextra -Werror"
    cmake_build(PROJECT, folder / "build", GENERATED=folder / "net", CMAKE_CXX_FLAGS=flags)
    return folder


@pytest.fixture(scope="module")
def expected():
    """The output y of three calls in a row."""
    session = onnxruntime.InferenceSession(MODEL.SerializeToString())
    past, results = np.zeros((0, 8), np.float32), []
    for _ in range(3):
        y, _, past = session.run(None, {"ids": np.array([3, 1, 4]), "past": past})
        results.append(y.ravel())
    return results


def play(folder, scene, spy=False, **variables):
    """The lines that the program prints."""
    variables = os.environ | {"ONNXCONV_VULKAN_VALIDATE": "1"} | variables
    if spy:
        variables["LD_PRELOAD"] = str(folder / "build/spy/libvulkan.so.1")
    program = folder / "build/program", folder / "net/net.safetensors", scene
    return run(*program, env=variables).stdout.splitlines()


def after(word, lines):
    return [line.removeprefix(f"{word} ") for line in lines if line.startswith(f"{word} ")]


def assert_results(lines, wanted):
    found = [list(map(float, line.split())) for line in after("y", lines)]
    np.testing.assert_allclose(found, wanted, rtol=0, atol=1e-6, err_msg=str(lines))


@pytest.mark.parametrize("scene", ["from_host", "on_device"])
def test_the_state_stays_on_the_device(folder, expected, scene):
    assert "vulkan::View<float> past;" in (folder / "net/net.hpp").read_text()
    assert_results(play(folder, scene), expected)


def test_an_upload_may_start_the_state_of_a_call_from_the_host(folder, expected):
    assert_results(play(folder, "seeded"), expected[1:2])


def test_globals_may_hold_a_model_until_the_program_ends(folder, expected):
    assert_results(play(folder, "globals"), expected[:1] * 2)


def test_a_warm_call_submits_once_and_makes_nothing(folder):
    _, cold, *warm = " ".join(play(folder, "warm", spy=True)).split("call")
    assert set(cold.split()) == {"vkAllocateMemory", "vkCreateComputePipelines", "vkQueueSubmit"}
    assert [calls.split() for calls in warm] == [["vkQueueSubmit"]] * 2


def test_it_takes_a_device_and_a_buffer_of_the_callers(folder, expected):
    lines = play(folder, "own_device")
    assert_results(lines, expected[:1])
    wrong_context, wrong_state = after("error", lines)
    assert "the context is for another device" in wrong_context
    assert "a tensor lies on another device" in wrong_state
    assert len(lines) == 3, "the validation layer prints its messages here"


def test_threads_share_a_model(folder, expected):
    assert_results(play(folder, "threads"), expected[:1] * 4)


def test_a_bad_index_names_its_node_and_interrupts_the_state(folder, expected):
    lines = play(folder, "bad_index")
    bad, refused = after("error", lines)
    assert bad.startswith("net: index -11 is out of range for size 10, in ")
    assert '"rows" (Gather' in bad
    assert "an earlier call failed with this state" in refused
    assert_results(lines, expected[:1])


def test_a_missing_barrier_is_caught(folder, expected):
    assert_results(play(folder, "from_host", spy=True), expected)
    (error,) = after("error", play(folder, "from_host", spy=True, FAULT="barrier"))
    assert "the validation layer reports SYNC-HAZARD-" in error


def test_too_little_memory_is_an_error_that_passes(folder, expected):
    lines = play(folder, "no_memory", spy=True)
    (error,) = after("error", lines)
    assert "has too little memory for 1 MB more" in error
    assert_results(lines, expected[:1] * 2)


def test_a_lost_device_stays_lost_and_a_new_one_works(folder, expected):
    lines = play(folder, "lost", spy=True)
    assert ["was lost" in error for error in after("error", lines)] == [True, True]
    assert_results(lines, expected[:1])


def test_a_loop_that_a_software_driver_cuts_short_is_an_error(folder):
    lines = play(folder, "from_host", spy=True, FAULT="loop", ONNXCONV_VULKAN_DEVICE="llvmpipe")
    (error,) = after("error", lines)
    assert "cannot run a loop of 65,535 turns" in error
    assert '"rows" (Gather' in error


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"VK_DRIVER_FILES": os.devnull}, "there is no Vulkan driver"),
        ({"ONNXCONV_VULKAN_DEVICE": "no such card"}, "does not match ONNXCONV_VULKAN_DEVICE"),
        ({"ONNXCONV_VULKAN_WORKGROUP": "48"}, "must be a power of two from 16"),
    ],
)
def test_no_usable_device_is_a_clear_error(folder, variables, message):
    (error,) = after("error", play(folder, "from_host", **variables))
    assert message in error


def test_the_program_starts_without_a_loader(folder, tmp_path):
    assert "libvulkan" not in run("readelf", "-d", folder / "build/program").stdout
    empty = tmp_path / "libvulkan.so.1"
    run("c++", "-shared", "-xc++", os.devnull, "-Wl,-soname,libvulkan.so.1", "-o", empty)
    (error,) = after("error", play(folder, "from_host", LD_PRELOAD=str(empty)))
    assert "there is no Vulkan driver: libvulkan.so.1 does not load" in error


def test_a_pipeline_cache_may_be_whole_or_damaged(folder, expected):
    assert_results(play(folder, "pipeline_cache"), expected[:1] * 3)


def test_the_memory_of_a_large_call_is_given_back(folder):
    loaded, large, later, trimmed = map(int, after("bytes", play(folder, "memory")))
    assert large > loaded + 64e6
    assert later < large / 10
    assert trimmed == loaded


@pytest.mark.parametrize("compiler", ["/usr/bin/g++", "/usr/bin/clang++"])
def test_the_systems_compilers_take_it(folder, compiler, tmp_path):
    if not shutil.which(compiler):
        pytest.skip(f"there is no {compiler}")
    includes = (
        folder / "net",
        folder / "build/net/net_shaders",
        vulkan_headers(tmp_path / "include"),
    )
    sources = folder / "net/net.cpp", *folder.glob("net/onnxconv/runtime/vulkan_*.cpp")
    flags = "-std=c++20", "-fsyntax-only", "-Wall", "-Wextra", "-Werror"
    run(compiler, *flags, *(f"-I{path}" for path in includes), *sources)


def test_a_folder_for_the_cpu_has_nothing_of_vulkan(folder, convert):
    files = contents(convert(MODEL))
    assert [name for name, text in files.items() if b"vulkan" in name.encode() + text.lower()] == []
    assert contents(convert(MODEL, "--device", "cpu", folder="again")) == files
