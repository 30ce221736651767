"""An error at run time names the model and the node, at no cost to the source."""

import numpy as np
import onnx

from tests.end_to_end.support import onnxconv, parse

BLOCKS = 12


def stack_of_blocks():
    """Equal modules of three steps. Each reads one entry of `picks`, which may be out of range."""
    lines = []
    for i in range(BLOCKS):
        module = f"/blocks.{i}"
        lines += [
            f"place{i} = Constant<value = int64 {{{i}}}>()",
            f'["{module}/Pick"] pick{i} = Gather(picks, place{i})',
            f'["{module}/Look \\"ctx\\" up"] entry{i} = Gather(x{i}, pick{i})',
            f'["{module}/Add"] x{i + 1} = Add(x{i}, entry{i})',
        ]
    head = f"g (float[n] x0, int64[{BLOCKS}] picks) => (float[n] x{BLOCKS})"
    return parse(head + " {" + "\n".join(lines) + "}")


def test_the_message_tells_equal_blocks_apart(tmp_path):
    onnx.save(stack_of_blocks(), tmp_path / "tower.onnx")
    np.save(tmp_path / "x0.npy", np.ones(3, np.float32))
    for broken in 0, 7:
        np.save(tmp_path / "picks.npy", np.where(np.arange(BLOCKS) == broken, 9, 1))
        arguments = "--inputs", tmp_path, "--outputs", tmp_path / "outputs"
        result = onnxconv("run", tmp_path / "tower.onnx", *arguments, status=None)
        assert result.returncode != 0
        node = f'node "/blocks.{broken}/Look \\"ctx\\" up" (Gather, opset 17)'
        assert f"tower: index 9 is out of range for size 3, in {node}" in result.stderr


def test_the_source_names_no_node_and_counts_no_step(tmp_path):
    onnx.save(stack_of_blocks(), tmp_path / "tower.onnx")
    onnxconv(tmp_path / "tower.onnx", "-o", tmp_path / "out")
    source = (tmp_path / "out/tower.cpp").read_text()
    assert source.count("(StepContext& ctx") == 1
    assert "Look" not in source
    assert "ctx.step" not in source
    assert "Look" in (tmp_path / "out/tower_steps.hpp").read_text()


def test_a_size_that_cannot_be_is_blamed_on_the_step_that_makes_it(tmp_path):
    """The table needs the size of the sum, and would otherwise be made before that."""
    table = " ".join(f'["/second/Table{i}"] t{i + 1} = Softmax(t{i})' for i in range(6))
    graph = f"""g (float[n] a, float[m] b) => (float[] y, float[] sum) {{
      ["/first/Softmax"] shares = Softmax(a)
      ["/second/Add"] sum = Add(shares, b)
      ["/second/Shape"] size = Shape(sum)
      ["/second/Fill"] t0 = ConstantOfShape(size)
      {table}
      ["/second/Mul"] y = Mul(sum, t6)
    }}"""
    onnx.save(parse(graph), tmp_path / "m.onnx")
    np.savez(tmp_path / "in.npz", a=np.ones(3, np.float32), b=np.ones(4, np.float32))
    arguments = "--inputs", tmp_path / "in.npz", "--outputs", tmp_path / "outputs"
    assert '"/second/Add"' in onnxconv("run", tmp_path / "m.onnx", *arguments, status=None).stderr
