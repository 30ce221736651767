"""A command that is interrupted leaves no files and no processes behind."""

import os
import signal
import subprocess

import pytest

from apps.tests.support import COMMAND, floats, save_case, with_environment

# Takes the compiler's place. It starts its files, tells its process's number, and never ends.
COMPILER = """#!/bin/sh
case "$*" in *-dM*) exit 0 ;; esac
while [ $# -gt 0 ]; do if [ "$1" = -o ]; then : > "$2"; fi; shift; done
mktemp
sh -c 'trap "" INT TERM; echo $$ > "$0"; exec sleep 600' "$0.started"
"""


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
    case = save_case(tmp_path / "case", ([floats(1), floats(2)], [floats(1, 2)]))
    compiler, started = tmp_path / "compiler", tmp_path / "compiler.started"
    compiler.write_text(COMPILER)
    compiler.chmod(0o755)
    os.mkfifo(started)
    (tmp_path / "temporary").mkdir()
    variables = {"TMPDIR": tmp_path / "temporary", "ONNXCONV_CACHE": tmp_path / "cache"}
    with subprocess.Popen(
        [COMMAND, *command.split(), "model.onnx", "--jobs", "1"],
        cwd=case,
        env=with_environment(CXX=compiler, **variables),
        process_group=0,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        sleeper = int(started.read_text())
        assert list(tmp_path.rglob(".onnxconv-*"))
        send(process.pid, number)
        assert process.wait() == -number
    with pytest.raises(ProcessLookupError):
        os.kill(sleeper, signal.SIGKILL)
    for pattern in "temporary/*", "out/*", "cache/**/partial*":
        assert not list(tmp_path.glob(pattern))
