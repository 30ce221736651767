"""What converting does to a folder that already holds something."""

import hashlib
import os
import resource
import shutil
import signal
import subprocess

import numpy as np
import onnx
import pytest
from safetensors.numpy import save_file

from apps.tests.support import COMMAND, PLUGINS, with_environment
from tests.end_to_end.support import contents, onnxconv, parse, run

MANIFEST = "onnxconv/manifest.txt"
JOIN = "g (float[n] x) => (float[] y) { y = Concat<axis = 0>(x, table) }"
PICK = "g (int64[n] x) => (float[] y) { y = Gather(table, x) }"


def save(file, graph=JOIN, seed=0, **options):
    model = parse(graph)
    table = np.random.default_rng(seed).random(50_000, np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
    onnx.save(model, file, **options)
    return file


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def write(tmp_path, out):
    """Converts into `out`, and gives what was printed."""

    def convert(*options, graph=JOIN, seed=0, **settings):
        model = save(tmp_path / "net.onnx", graph, seed)
        return onnxconv(model, "-o", out, *options, **settings).stderr

    return convert


def fresh(tmp_path, graph):
    onnxconv(save(tmp_path / "net.onnx", graph), "-o", tmp_path / "fresh")
    return contents(tmp_path / "fresh")


def append(file, text):
    file.write_text(file.read_text() + text)


def test_weights_elsewhere_leave_the_rest_as_it_was(write, out, tmp_path):
    write()
    before = contents(out)
    write("--weights", tmp_path / "store/v1.bin")
    assert contents(tmp_path / "store") == {"v1.bin": before.pop("net.safetensors")}
    assert contents(out) == before
    write("--weights", out / "../out/net.safetensors")
    assert (out / "net.safetensors").exists()


def test_retraining_touches_no_source_file(write, out):
    write()
    sources = [*out.rglob("*.?pp"), out / "CMakeLists.txt"]
    before = [file.stat().st_ino for file in sources]
    write(seed=1)
    assert [file.stat().st_ino for file in sources] == before


def test_check_names_what_is_stale_and_writes_nothing(write, out):
    assert "out is missing" in write("--check", status=1)
    assert not out.exists()
    write()
    before = contents(out)
    assert write("--check") == ""
    retrained = write("--check", seed=1, status=1)
    assert "net.safetensors is out of date" in retrained
    assert "net.cpp" not in retrained
    changed = write("--check", graph=PICK, status=1)
    for part in "net.cpp is out of date", "gather.hpp is missing", "concat.hpp is left over":
        assert part in changed
    assert contents(out) == before
    append(out / "net.cpp", "// mine\n")
    assert "net.cpp is not as onnxconv wrote it" in write("--check", status=1)


def test_check_with_the_weights_elsewhere(write, out, tmp_path):
    weights = ["--weights", tmp_path / "v1.safetensors"]
    write(*weights)
    assert write("--check", *weights) == ""
    assert "v1.safetensors is out of date" in write("--check", *weights, seed=1, status=1)
    assert "none were checked" in write("--check", seed=1)
    write("--check", graph=PICK, status=1)
    weights[1].unlink()
    assert "v1.safetensors is missing" in write("--check", *weights, status=1)
    (out / "net.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "none were checked" in write("--check")


def test_stale_files_go_and_other_files_stay(write, out, tmp_path):
    write("--name", "earlier")
    mine = {"notes.txt": b"mine", "onnxconv/kernels/mine.hpp": b"mine"}
    for path, text in mine.items():
        (out / path).write_bytes(text)
    write(graph=PICK)
    assert contents(out) == fresh(tmp_path, PICK) | mine


@pytest.mark.parametrize("path", ["net.cpp", "onnxconv/kernels/concat.hpp", "CMakeLists.txt"])
def test_an_edit_is_lost_only_with_force(write, out, tmp_path, path):
    write()
    append(out / path, "\n")
    before = contents(out)
    assert f"{path} was edited: --force" in write(graph=PICK, status=1)
    assert contents(out) == before
    write("--force", graph=PICK)
    assert contents(out) == fresh(tmp_path, PICK)


def test_crlf_is_no_edit(write, out):
    write()
    for path, text in contents(out).items():
        if path != "net.safetensors":
            (out / path).write_bytes(text.replace(b"\n", b"\r\n"))
    assert write("--check") == ""
    write(graph=PICK)
    assert not (out / "onnxconv/kernels/concat.hpp").exists()
    assert write("--check", graph=PICK) == ""


def test_without_a_manifest_only_equal_files_are_trusted(write, out):
    write()
    (out / MANIFEST).unlink()
    assert "net.cpp may have been edited" in write(graph=PICK, status=1)
    write()
    assert (out / MANIFEST).exists()


@pytest.mark.parametrize("path", ["CMakeLists.txt", "net.safetensors"])
def test_not_even_force_overwrites_a_foreign_file(write, out, path):
    out.mkdir()
    save_file({"trained": np.ones(3)}, out / path)
    before = contents(out)
    assert f"{path} exists and onnxconv did not write it" in write("--force", status=1)
    assert contents(out) == before


def test_the_weights_may_not_replace_another_file(write, out, tmp_path):
    assert "did not write it" in write("--weights", tmp_path / "net.onnx", status=1)
    assert "one of the source files" in write("--weights", out / "net.cpp", status=1)
    assert "path of a file" in write("--weights", tmp_path, status=2)
    assert not out.exists()


def list_in_manifest(out, path, file):
    append(out / MANIFEST, f"{hashlib.sha256(file.read_bytes()).hexdigest()[:16]} {path}\n")


@pytest.mark.parametrize("path", ["../other.cpp", "onnxconv/../../other.cpp", "{}/other.cpp"])
def test_a_manifest_cannot_name_a_file_outside(write, out, tmp_path, path):
    write()
    other = shutil.copy(out / "net.cpp", tmp_path / "other.cpp")
    list_in_manifest(out, path.format(tmp_path), other)
    assert "must be a hash and a path within the folder" in write(status=1)
    write("--force")
    assert other.exists()


def test_a_manifest_removes_nothing_foreign_or_behind_a_link(write, out, tmp_path):
    write()
    for name in tmp_path / "other.cpp", out / "copy.cpp":
        shutil.copy(out / "net.cpp", name)
    (out / "link").symlink_to(tmp_path)
    (out / "main.cpp").write_text("int main() {}")
    for path in "link/other.cpp", "main.cpp", "copy.cpp":
        list_in_manifest(out, path, out / path)
    append(out / MANIFEST, "weights main.cpp\n")
    write("--force")
    assert (tmp_path / "other.cpp").exists()
    assert (out / "main.cpp").exists()
    assert not (out / "copy.cpp").exists()


def test_nothing_is_written_through_a_link(write, out, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    out.mkdir()
    (out / "onnxconv").symlink_to(tmp_path / "elsewhere")
    assert "through a link" in write(status=1)
    assert not any((tmp_path / "elsewhere").iterdir())


def small_disk(on_overflow):
    """Writing past the limit fails as on a full disk or, by default, kills the process."""

    def limit():
        signal.signal(signal.SIGXFSZ, on_overflow)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    return limit


def test_a_full_disk_changes_nothing(write, out):
    assert "cannot write" in write(preexec_fn=small_disk(signal.SIG_IGN), status=1)
    assert not out.exists()
    write()
    before = contents(out)
    printed = write(graph=PICK, preexec_fn=small_disk(signal.SIG_IGN), status=1)
    assert "net.safetensors: File too large" in printed
    assert contents(out) == before


def test_the_run_after_a_kill_in_mid_write_cleans_up(write, out, tmp_path):
    weights = ["--weights", tmp_path / "store/net.bin"]
    write(*weights)
    before = contents(tmp_path)
    write(*weights, graph=PICK, preexec_fn=small_disk(signal.SIG_DFL), status=-signal.SIGXFSZ)
    assert contents(tmp_path) != before
    assert write("--check", *weights) == ""
    write(*weights)
    assert contents(tmp_path) == before


# Sends the process a signal just before its Nth rename.
INTERRUPTER = """
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
int rename(const char* from, const char* to) {
  static int calls;
  if (++calls == atoi(getenv("RENAME"))) raise(atoi(getenv("SIGNAL")));
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
"""


def test_a_signal_between_the_renames(write, out, tmp_path):
    library = tmp_path / "interrupter.so"
    run("gcc", "-shared", "-fPIC", "-xc", "-", "-o", library, input=INTERRUPTER)

    def interrupt(number, rename):
        variables = with_environment(LD_PRELOAD=library, SIGNAL=int(number), RENAME=rename)
        write(graph=PICK, env=variables, status=-number)

    write()
    before = contents(out)
    for rename in range(1, 7):
        interrupt(signal.SIGKILL, rename)
        write("--check", graph=PICK, status=1)
        write()
        assert contents(out) == before
    interrupt(signal.SIGTERM, 3)
    assert write("--check", graph=PICK) == ""


def test_conversions_into_one_folder_take_turns(out, tmp_path):
    models = [save(tmp_path / f"net{i}.onnx", (JOIN, PICK)[i % 2]) for i in range(4)]
    processes = [subprocess.Popen([COMMAND, model, "-o", out]) for model in models]
    assert [process.wait() for process in processes] == [0] * 4
    (last,) = out.glob("*.cpp")
    onnxconv(tmp_path / f"{last.stem}.onnx", "-o", out, "--check")


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_converts_again_when_anything_that_was_read_changes(tmp_path):
    folder = tmp_path / "lr=0.1 $(a) #1: it's"
    folder.mkdir()
    model = save(folder / "net.onnx", save_as_external_data=True, location="a = b.bin")
    plugin = shutil.copy(PLUGINS / "concat.so", folder / "concat.so")
    onnxconv(model, "-o", "out", "--plugins", folder, "--depfile", "net.d", cwd=tmp_path)
    (tmp_path / "Makefile").write_text(f"out/{MANIFEST}:\n\ttrue\ninclude net.d\n")
    converted = (tmp_path / "out" / MANIFEST).stat().st_mtime
    for file in model, folder / "a = b.bin", plugin:
        run("make", "--question", cwd=tmp_path)
        os.utime(file, (converted + 1, converted + 1))
        run("make", "--question", cwd=tmp_path, status=1)
        os.utime(file, (0, 0))


@pytest.mark.parametrize("location", ["a; echo", "a\n\techo", "a|b", "a\\"])
def test_a_data_file_s_name_cannot_become_a_command_of_make(tmp_path, out, location):
    model = save(tmp_path / "net.onnx", save_as_external_data=True, location=location)
    result = onnxconv(model, "-o", out, "--depfile", tmp_path / "net.d", status=1)
    assert "--depfile cannot name" in result.stderr
    assert not out.exists()
