"""The cache survives damage, and being read-only."""

import ctypes
import os
import shutil
import time

import pytest

from apps.tests.support import floats, save_case, with_environment
from tests.end_to_end.support import onnxconv

# Takes the compiler's place, since a real one needs a minute to fill a cache. Its programs are
# scripts. It fails on whatever is not as it wrote it.
COMPILER = r"""#!/bin/bash
while (($#)); do
  case $1 in
    -o) output=$2; shift ;;
    -include) [[ $(<"$2.gch") == "made whole" && $(<"$2") == *"<vector>"* ]] || exit 1; shift ;;
    *.o) [[ $(<"$1") == "made whole" ]] || exit 1; is_program=1 ;;
  esac
  shift
done
[[ $output ]] || exit 0
echo "$output" >> "$0.log"
if [[ $is_program ]]; then
  printf '#!/bin/sh\necho the program is whole >&2\nexit 1\n' > "$output"
  chmod +x "$output"
else
  echo "made whole" > "$output"
fi
"""


def obey_permissions():
    """Root writes to what is read-only, unless it gives that right up."""
    drop_from_bounding_set, override_permissions = 24, 1
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions, 0, 0, 0) == 0


class Setup:
    def __init__(self, folder):
        self.case = save_case(folder / "case", ([floats(1), floats(2)], [floats(1, 2)]))
        self.cache, self.temporary = folder / "cache", folder / "temporary"
        self.temporary.mkdir()
        self.compiler = folder / "compiler"
        self.compiler.write_text(COMPILER)
        self.compiler.chmod(0o755)
        self.bench()

    def bench(self, *options):
        """Gives the number of files that were compiled."""
        log = self.compiler.with_suffix(".log")
        log.write_text("")
        variables = {"CXX": self.compiler, "ONNXCONV_CACHE": self.cache, "TMPDIR": self.temporary}
        settings = {"env": with_environment(**variables), "preexec_fn": obey_permissions}
        result = onnxconv("bench", self.case / "model.onnx", *options, status=1, **settings)
        assert "the program is whole" in result.stderr
        assert not list(self.temporary.iterdir())
        return len(log.read_text().splitlines())


@pytest.fixture
def setup(tmp_path):
    made = Setup(tmp_path)
    yield made
    for path in made.cache.rglob("*"):
        path.chmod(0o755)


DAMAGES = {
    "truncated": lambda file: os.truncate(file, file.stat().st_size // 2),
    "changed": lambda file: file.write_bytes(file.read_bytes().swapcase()),
    "removed": lambda file: file.unlink(),
}


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("name", ["program", "object.o", "prelude.hpp.gch", "prelude.hpp"])
def test_a_damaged_entry_is_made_again(setup, name, damage):
    files = list(setup.cache.rglob(name))
    for file in files:
        DAMAGES[damage](file)
    # What is made from the damaged files goes, so that they are needed.
    later = {"program": [], "object.o": ["program"]}.get(name, ["program", "object.o"])
    gone = [file for each in later for file in setup.cache.rglob(each)]
    for file in gone:
        shutil.rmtree(file.parent)
    assert setup.bench() == len(files) + len(gone)
    assert setup.bench() == 0


def test_a_program_that_may_no_longer_run_is_made_again(setup):
    [program] = setup.cache.rglob("program")
    program.chmod(0o644)
    assert setup.bench() == 1


def test_a_read_only_cache_works_however_old_it_is(setup):
    last_month = time.time() - 30 * 24 * 3600
    for path in [setup.cache, *setup.cache.rglob("*")]:
        os.utime(path, (last_month, last_month))
        path.chmod(path.stat().st_mode & 0o555)
    before = set(setup.cache.rglob("*"))
    assert setup.bench() == 0
    assert setup.bench("--dim", "n=2") == 2  # the model and its program
    assert set(setup.cache.rglob("*")) == before
    setup.cache.chmod(0o755)
