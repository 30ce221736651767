"""Bare mode, on this processor. `./dev cross` links it for a microcontroller."""

from tests.cross.support import buffer_bytes, build_bare, forbidden_symbols
from tests.end_to_end.support import run


def test_it_runs_in_the_buffer_that_bench_measures_and_in_no_smaller_one(tmp_path):
    size = buffer_bytes()
    program = build_bare(tmp_path, size)
    assert forbidden_symbols(program) == set()
    run(program, status=1)  # the digit that it reads
    run(build_bare(tmp_path, size - 128), status=100)
