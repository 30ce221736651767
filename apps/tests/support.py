"""Models and test data in files."""

import json
import os
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from tests.end_to_end.support import ROOT, onnxconv, parse, run

COMMAND = Path(os.environ.get("ONNXCONV", ROOT / "build/bin/onnxconv"))
PLUGINS = COMMAND.parent.parent / "lib/onnxconv/plugins"
FAULTY = ["--plugins", COMMAND.parent.parent / "faulty_plugin"]

# Most tests run this one model, so that it is compiled once.
JOIN = "g (float[n] a, float[m] b) => (float[] y) { y = Concat<axis = 0>(a, b) }"


def floats(*numbers):
    return np.array(numbers, np.float32)


def with_environment(**variables):
    return os.environ | {name: str(value) for name, value in variables.items()}


def save_model(folder, graph=JOIN, opset=17):
    folder.mkdir(parents=True, exist_ok=True)
    model = parse(graph, opset)
    if any(node.domain == "test" for node in model.graph.node):
        model.opset_import.add(domain="test", version=1)
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def save_values(folder, kind, values):
    """Each value is an array, or a message of ONNX."""
    folder.mkdir(parents=True, exist_ok=True)
    for index, value in enumerate(values):
        message = numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
        (folder / f"{kind}_{index}.pb").write_bytes(message.SerializeToString())
    return folder


def save_named(folder, **arrays):
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    return folder


def save_case(folder, *data_sets, graph=JOIN, opset=17):
    """Each data set is a pair: the inputs, and the expected outputs."""
    save_model(folder, graph, opset)
    for index, (inputs, outputs) in enumerate(data_sets):
        save_values(folder / f"test_data_set_{index}", "input", inputs)
        save_values(folder / f"test_data_set_{index}", "output", outputs)
    return folder


def load_output(folder, index=0):
    return numpy_helper.to_array(onnx.load_tensor(folder / f"output_{index}.pb"))


def as_json(*arguments, **options):
    return json.loads(onnxconv(*arguments, "--json", **options).stdout)


C_PLUGIN = """#include <string.h>
#include "onnxconv/abi.h"
static const oc_host* host;
static oc_text text(const char* data) { return (oc_text){data, strlen(data)}; }
static void* configure(oc_session* s, oc_node* n, const void* data) { return (void*)data; }
static void destroy(void* config) {}
static oc_node_info info_of(oc_session* s, oc_node* n) {
  oc_node_info info = {sizeof(info)};
  host->node_info(s, n, &info);
  return info;
}
static void infer(oc_session* s, oc_node* n, const void* config) {
  oc_value_info x = {sizeof(x)};
  host->value_info(s, info_of(s, n).inputs[0], &x);
  host->set_output_type(s, 0, &x.type);
}
static void emit(oc_session* s, oc_node* n, const void* kernel) {
  oc_node_info info = info_of(s, n);
  oc_text x = host->value_code(s, info.inputs[0], OC_CODE_OPERAND);
  char code[256] = "custom::kernel(ctx, ";
  strcat(strncat(code, x.data, x.size), ")");
  if (*(const char*)kernel) host->use_kernel(s, text(kernel));
  host->define(s, info.outputs, 1, text(code));
}
static void bypass(oc_session* s, oc_node* n, const void* data) {
  oc_node_info info = info_of(s, n);
  host->replace(s, info.outputs[0], info.inputs[0]);
}
#define OP(name, kernel) \\
  &(oc_op){sizeof(oc_op), name, 1, INT64_MAX, 0, kernel, configure, destroy, infer, 0, emit}
#define REWRITE(name, op, stage) &(oc_rewrite){sizeof(oc_rewrite), name, op, stage, 0, bypass}
#define KERNEL(name, data) {name, {data, sizeof(data) - 1}}
static const oc_op* const ops[] = {%s};
static const oc_rewrite* const rewrites[] = {%s};
static const oc_kernel kernels[] = {%s};
#define LIST(array) sizeof(array) / sizeof(array[0]), array
static const oc_plugin plugin = {1, sizeof(plugin), "%s", LIST(ops), LIST(rewrites), LIST(kernels)};
const oc_plugin* onnxconv_plugin(const oc_host* given) { host = given; return &plugin; }
"""


def save_plugin(file, name, ops=(), rewrites=(), kernels=()):
    """Builds a plugin in C, and gives the options that load it.

    An op is its name and the header of its custom::kernel, a rewrite that removes its node is its
    name, op and stage, and a kernel file is its name and text.
    """

    def listed(macro, entries):
        return ", ".join(f"{macro}({json.dumps(entry)[1:-1]})" for entry in entries)

    lists = listed("OP", ops), listed("REWRITE", rewrites), listed("KERNEL", kernels)
    file.parent.mkdir(parents=True, exist_ok=True)
    command = ["gcc", "-I", ROOT / "sdk/include", "-shared", "-fPIC", "-o", file, "-xc", "-"]
    run(*command, input=C_PLUGIN % (*lists, name))
    return ["--plugins", file.parent]
