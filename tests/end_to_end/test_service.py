"""A model in a long-running program: its weights, its memory and its threads."""

import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.end_to_end.support import cmake_build, onnxconv, parse, run, with_random_weights

PROJECT = Path(__file__).parent / "service"


def make_model(seed):
    return with_random_weights(PROJECT / "service.onnxtxt", 1, seed)


def outputs(seed=0):
    """A row of each output, for an input of zeros."""
    bias = onnx.numpy_helper.to_array(make_model(seed).graph.initializer[0])
    square = bias * bias
    return {"slice": bias, "medium": square + bias, "peak": [square.max()], "slices": square}


def peak(seed=0):
    return outputs(seed)["peak"][0]


def generate(folder, seed):
    onnx.save(make_model(seed), folder / "service.onnx")
    onnxconv(folder / "service.onnx", "-o", folder / "generated")
    return folder / "generated/service.safetensors"


def read_signature(file):
    data = file.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    return json.loads(data[8:start])["__metadata__"]["fingerprint"], len(data) - start


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("service"), 0)


@pytest.fixture(scope="module")
def play(weights):
    """Runs a scenario of one of the programs, and gives what it reports."""
    build = cmake_build(
        PROJECT,
        weights.parents[1] / "build",
        GENERATED=weights.parent,
        CMAKE_CXX_FLAGS="-Wall -Wextra -Werror",
    )
    # Filling new memory with junk would make resident what is only reserved.
    plain = os.environ | {"MALLOC_PERTURB_": "0"}

    def scenario(program, name, *arguments, file=weights):
        printed = run(build / program, name, file, *map(str, arguments), env=plain).stdout
        found = (json.loads(line, parse_float=np.float32) for line in printed.splitlines())
        return {key: value for pair in found for key, value in pair.items()}

    return scenario


def test_copying_over_the_file_changes_nothing(play, weights, tmp_path):
    found = play("weights", "overwrite", generate(tmp_path, 1), file=shutil.copy(weights, tmp_path))
    assert found == {"while_empty": peak(0), "afterwards": peak(0), "loaded_again": peak(1)}


@pytest.mark.parametrize(("loading", "mappings"), [("copy", 0), ("map", 1)])
def test_mapping_is_a_choice(play, loading, mappings):
    assert play("weights", "list_mappings", loading) == {"mappings": mappings}
    assert play("weights", "load", loading) == {"peak": peak()}


@pytest.mark.parametrize("loading", ["copy", "map", "memory"])
def test_every_flipped_bit_is_refused(play, weights, tmp_path, loading):
    found = play("weights", "damage", loading, file=shutil.copy(weights, tmp_path))
    assert found["tried"] > 8 * weights.stat().st_size
    assert (found["accepted"], found["whole_is_accepted"]) == (0, 1)


# The converter hashes with Boost, so these also compare the runtime's XXH64 with that. The sizes
# reach each of its endings, and several pieces of reading.
@pytest.mark.parametrize("size", [9, 14, 23, 31, 36, 5_000_003])
def test_a_file_of_any_size_is_checked_to_its_end(play, convert, size):
    table = np.random.default_rng(0).integers(1, 256, size, np.uint8)
    model = parse("g (int64[n] i) => (uint8[n] y) { y = Gather(table, i) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
    file = convert(model, "-O0") / "net.safetensors"
    signature = read_signature(file)
    assert play("weights", "open_other", *signature, file=file)["last"] == table[-1]
    whole = file.read_bytes()
    for at in len(whole) - 1, len(whole) - 1 - size // 2:
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        failure = play("weights", "open_other", *signature, file=file)["failure"]
        assert "do not match its checksum" in failure


@pytest.mark.parametrize("loading", ["copy", "map"])
def test_a_file_from_before_the_checksum_still_opens(play, weights, tmp_path, loading):
    """Release bd8c1e9 wrote it. Its fingerprint is set to that of today's source."""
    old = (PROJECT / "without_checksum.weights").read_bytes()
    assert b"checksum" not in old
    file = tmp_path / "old.safetensors"
    file.write_bytes(re.sub(rb"[0-9a-f]{32}", read_signature(weights)[0].encode(), old, count=1))
    assert play("weights", "load", loading, file=file) == {"peak": peak()}


@pytest.mark.parametrize("contexts", ["one context", "a context each"])
@pytest.mark.parametrize("output", ["slice", "slices", "medium", "peak"])
def test_an_output_keeps_little_more_than_itself(play, output, contexts):
    """The outputs take at most 3.2 MB, and the values that they came from 800."""
    found = play("memory", "keep_outputs", output, contexts)
    assert found["growth_mb"] < 25
    assert found["address_space_mb"] < 400
    assert found["last"] == outputs()[output][-1]


def test_a_tensor_that_outlives_its_context_is_given_back_on_its_own(play):
    found = play("memory", "free_late")
    assert found["growth_mb"] < 5
    assert found["first"] == 2


@pytest.mark.parametrize("kept", ["all", "every other"])
@pytest.mark.parametrize("memory", ["heap", "buffer"])
def test_a_call_does_not_visit_the_outputs_that_are_kept(play, memory, kept):
    """They lie on 1,300 pages."""
    assert play("memory", "visit_kept", memory, kept)["visited_pages"] < 100


@pytest.mark.parametrize("calls_before", [0, 1, 20])
def test_the_memory_of_one_huge_call_goes_back(play, calls_before):
    found = play("memory", "one_huge_call", calls_before)
    assert found["after_huge_mb"] > 190
    assert found["after_small_mb"] < 10
    assert found["after_trim_mb"] < 10
    assert found["peak_mb"] > 190
    assert found["last"] == outputs()["medium"][-1]


@pytest.mark.parametrize("period", [1, 2, 8, 9, 10, 50, 1000])
def test_a_steady_stream_takes_no_memory(play, period):
    """To take the memory of a large call again would be 5,000 faults."""
    found = play("memory", "steady_stream", period)
    assert found["allocations"] == 0
    assert found["page_faults"] < 100


def test_reserved_memory_stays(play):
    found = play("memory", "reserved")
    assert found["allocations"] == 0
    assert found["page_faults"] < 100


@pytest.mark.parametrize("pool", ["own", "borrowed"])
def test_a_forked_child_destroys_a_context(play, pool):
    found = play("threads", "forked", pool, "destroy")
    assert found == {"child_threads": 1, "status": 0, "parent": peak()}


@pytest.mark.parametrize(("pool", "threads"), [("own", 3), ("borrowed", 1)])
def test_a_forked_child_uses_a_context(play, pool, threads):
    found = play("threads", "forked", pool, "use")
    assert found == {"child": peak(), "child_threads": threads, "status": 0, "parent": peak()}


def test_a_thread_that_cannot_start_is_an_error(play):
    found = play("threads", "too_many")
    assert re.match(r"cannot start thread \d+ of a context of 10000: \w+", found["failure"])
    assert found["later"] == peak()


def test_a_borrowed_pool_that_refuses_a_task_fails_the_call(play):
    found = play("threads", "refused")
    assert "no thread is left" in found["failure"]
    assert found["later"] == peak()
