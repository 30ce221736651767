"""A command that is interrupted leaves no files and no processes behind."""

import fcntl
import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from apps.tests.support import COMMAND, floats, save_case, with_environment
from tests.end_to_end.support import run

INTERRUPTS = signal.SIGINT, signal.SIGTERM

# Takes the compiler's place. It starts its files, tells its process's number, and never ends.
COMPILER = """#!/bin/sh
case "$*" in *-dM*) exit 0 ;; esac
while [ $# -gt 0 ]; do if [ "$1" = -o ]; then : > "$2"; fi; shift; done
mktemp
sh -c 'trap "" INT TERM; echo $$ > "$0"; exec sleep 600' "$0.started"
"""

# Stands for a kernel whose /proc does not list children.
NO_CHILDREN = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
#define HIDE(name) void* name(const char* path, const char* mode) { \\
  void* (*real)(const char*, const char*) = dlsym(RTLD_NEXT, #name); \\
  return strstr(path, "/children") ? 0 : real(path, mode); }
HIDE(fopen)
HIDE(fopen64)
"""


@contextmanager
def compiling(folder, command="bench", launcher=(), **variables):
    """Gives the command's process and the number of its compiler's, once that has started."""
    case = save_case(folder / "case", ([floats(1), floats(2)], [floats(1, 2)]))
    compiler, started = folder / "compiler", folder / "compiler.started"
    compiler.write_text(COMPILER)
    compiler.chmod(0o755)
    os.mkfifo(started)
    (folder / "temporary").mkdir()
    variables |= {"TMPDIR": folder / "temporary", "ONNXCONV_CACHE": folder / "cache"}
    with subprocess.Popen(
        [*launcher, COMMAND, *command.split(), "model.onnx", "--jobs", "1"],
        cwd=case,
        env=with_environment(CXX=compiler, **variables),
        process_group=0,
        preexec_fn=lambda: [signal.signal(n, signal.SIG_DFL) for n in INTERRUPTS],
    ) as process:
        try:
            yield process, int(started.read_text())
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def terminate(process):
    process.terminate()
    assert process.wait(timeout=20) == -signal.SIGTERM


@pytest.mark.parametrize(
    ("number", "send"),
    [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)],
    ids=["Ctrl-C", "SIGTERM"],
)
@pytest.mark.parametrize(
    "command",
    ["bench", "compile -o ../out", "run --inputs test_data_set_0 --outputs ../out", "verify"],
)
def test_nothing_is_left(tmp_path, command, number, send):
    with compiling(tmp_path, command) as (process, sleeper):
        assert list(tmp_path.rglob(".onnxconv-*"))
        send(process.pid, number)
        assert process.wait() == -number
        assert not Path(f"/proc/{sleeper}").exists()
    for pattern in "temporary/*", "out/*", "cache/**/partial*":
        assert not list(tmp_path.glob(pattern))


def test_a_child_that_the_command_did_not_start_is_spared(tmp_path):
    shell = ["bash", "-c", 'sleep 600 & echo $! > ../other; exec "$@"', "bash"]
    with compiling(tmp_path, launcher=shell) as (process, sleeper):
        terminate(process)
        assert not Path(f"/proc/{sleeper}").exists()
        other = int((tmp_path / "other").read_text())
        assert Path(f"/proc/{other}/cmdline").read_text().startswith("sleep")


def test_it_stops_where_children_are_not_listed(tmp_path):
    (tmp_path / "hide.c").write_text(NO_CHILDREN)
    library = tmp_path / "hide.so"
    run(os.environ.get("CC", "cc"), "-shared", "-fPIC", tmp_path / "hide.c", "-o", library, "-ldl")
    with compiling(tmp_path, LD_PRELOAD=library) as (process, _):
        terminate(process)
    assert not list(tmp_path.glob("temporary/*"))


def test_the_partial_file_of_a_live_process_with_the_same_number_is_spared(tmp_path):
    with compiling(tmp_path) as (process, _):
        [ours] = tmp_path.glob("cache/**/partial*")
        theirs = ours.parent.with_name("other") / ours.name
        theirs.parent.mkdir()
        theirs.touch()
        lock = os.open(theirs.parent, os.O_RDONLY)
        fcntl.flock(lock, fcntl.LOCK_EX)
        terminate(process)
        os.close(lock)
    assert list(tmp_path.glob("cache/**/partial*")) == [theirs]
