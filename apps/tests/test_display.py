"""The graph as DOT, and progress on a terminal."""

import os
import pty
import re
import subprocess

from apps.tests.support import COMMAND, floats, save_case, save_model, with_environment
from tests.end_to_end.support import onnxconv


def drawing(model, **options):
    """The edges, each as the first lines of the labels of its start, itself and its end."""
    text = onnxconv("inspect", model, "--dot", **options).stdout
    label = r'\[label="((?:[^"\\]|\\.)*)"'
    boxes = {box: words.split("\\n")[0] for box, words in re.findall(rf"  (n\d+) {label}", text)}
    edges = re.findall(rf"(n\d+) -> (n\d+) {label}", text)
    return text, {(boxes[start], words, boxes[end]) for start, end, words in edges}


def test_the_drawing_has_shapes_on_its_edges_and_bodies_in_clusters(tmp_path):
    graph = """g (float[n, 2] x, bool c) => (float[] y) {
      both = Concat<axis = 0>(x, x)
      y = If(c) <then_branch = t () => (float[] a) { a = Abs(both) },
                 else_branch = e () => (float[] b) { b = Neg(both) }>
    }"""
    text, edges = drawing(save_model(tmp_path, graph))
    assert (r"\"x\"", "float[n, 2]", "Concat") in edges
    assert ("Concat", "float[2 * n, 2]", "Abs") in edges
    assert ("If", "float[2 * n, 2]", r"\"y\"") in edges
    assert text.count("subgraph cluster") == 2


def test_an_unsupported_node_is_drawn_in_red_and_names_stay_text(tmp_path):
    graph = r'g (float[1] "a\"]; &b\\") => (float[] y) { y = Unheard("a\"]; &b\\") }'
    text, edges = drawing(save_model(tmp_path, graph), status=1)
    assert '[label="Unheard", color=red]' in text
    assert (r"\"a\\\"]; &amp;b\\\\\"", "float[1]", "Unheard") in edges


def test_progress_shows_on_a_terminal_only_and_is_erased(tmp_path):
    save_case(tmp_path, ([floats(1), floats(2)], [floats(1, 2)]))
    assert onnxconv("verify", tmp_path).stderr == ""
    screen, terminal = pty.openpty()
    environment = with_environment(TERM="xterm")
    subprocess.run([COMMAND, "verify", tmp_path], stderr=terminal, env=environment, check=True)
    os.write(terminal, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(screen, 4096)
    assert re.search(b"converting.*compiling.*running", shown)
    assert shown.endswith(b"\r\033[Kend")
