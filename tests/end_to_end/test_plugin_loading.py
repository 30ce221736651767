"""The ABI's layout, and libraries that are no proper plugins."""

import pytest

from tests.end_to_end.support import ROOT, onnxconv, run

# The fields of ABI version 1 on a 64-bit system, in order. Each takes 8 bytes unless it says
# otherwise. A struct that has a size may gain fields at its end, and nothing else may change.
LAYOUTS = {
    "oc_text": "data size",
    "oc_dim": "constant expression",
    "oc_type": "element:4 container:4 key:4 optional:4 rank dims",
    "oc_element_info": "size bytes name:16 spelled:16",
    "oc_value_info": """size name:16 type:32 constant symbolic learned:4 is_output:4 has_one_user
        producer""",
    "oc_node_info": "size op:16 opset input_count inputs output_count outputs",
    "oc_graph_info": "size input_count inputs output_count outputs",
    "oc_attribute": "name:16 kind count items",
    "oc_expression": "text:16 kernels:16",
    "oc_host": """size extension fail failed element_info value_info node_info graph_info users
        attribute expression dim_apply dim_text new_constant new_strings new_symbolic new_alias
        set_output_type infer_graph inline_graph replace new_node set_expression use_kernel
        value_code dim_code type_code literal_code new_variable define write_line node_graph
        write_graph""",
    "oc_op": """size op first_opset last_opset traits data extract_config destroy_config infer_types
        fold emit expression flops""",
    "oc_rewrite": "size name op stage data apply",
    "oc_kernel": "name text:16",
    "oc_plugin": "abi_version size name op_count ops rewrite_count rewrites kernel_count kernels",
}
GROWING = ("_info", "oc_host", "oc_op", "oc_rewrite", "oc_plugin")

# Each list counts up from its first number.
CONSTANTS = [
    (-1, "DIM_UNKNOWN DIM_CONSTANT"),
    (0, "ADD MULTIPLY FLOOR_DIV TRUNCATED_DIV MIN MAX BROADCAST EQUAL LESS"),
    (9, "RATIO FLOOR CEIL TRUNCATE"),
    (0, "TENSOR SEQUENCE MAP MAP_SEQUENCE"),
    (0, "ABSENT INTS FLOATS STRINGS CONSTANT TYPE GRAPH"),
    (0, "CODE_OPERAND CODE_PEEK CODE_ELEMENTS"),
    (0, "LINE LINE_OPENS LINE_OPENS_LOOP LINE_CLOSES LINE_CLOSES_AND_OPENS"),
    (1, "RANDOM AT_LOAD_TIME"),
]


def compile_c(source, *options):
    command = ["gcc", "-I", ROOT / "sdk/include", *options, "-xc", "-"]
    run(*command, input=f'#include "onnxconv/abi.h"\n{source}')


def test_the_abi_keeps_its_layout():
    facts = []
    for struct, fields in LAYOUTS.items():
        offset = 0
        for field in fields.split():
            name, _, size = field.partition(":")
            facts.append(f"offsetof({struct}, {name}) == {offset}")
            offset += int(size or 8)
        facts.append(f"sizeof({struct}) {'>=' if struct.endswith(GROWING) else '=='} {offset}")
    for first, names in CONSTANTS:
        facts += [f"OC_{name} == {number}" for number, name in enumerate(names.split(), first)]
    compile_c("".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts), "-fsyntax-only")


def entry(fields, before=""):
    return f"""{before} static const oc_plugin plugin = {{{fields}}};
      const oc_plugin* onnxconv_plugin(const oc_host* host) {{ return &plugin; }}"""


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("int other;", "is not a plugin: it does not export onnxconv_plugin"),
        ("void absent(void); void f(void) { absent(); }", "undefined symbol: absent"),
        (entry("OC_ABI_VERSION + 1"), "has ABI version 2, but this onnxconv knows only up to 1"),
        (entry("1, sizeof(oc_plugin)"), "lacks a name"),
        (entry('1, sizeof(oc_plugin), "p", 1'), "lacks its ops"),
        ("const oc_plugin* onnxconv_plugin(const oc_host* h) { return 0; }", "declined to load"),
    ],
)
def test_a_faulty_library_gets_its_own_message(tmp_path, source, message):
    compile_c(source, "-shared", "-fPIC", "-o", tmp_path / "odd.so")
    printed = onnxconv("ops", "--plugins", tmp_path, status=1).stderr
    assert "odd.so" in printed
    assert message in printed


def test_a_file_that_is_no_library_is_named(tmp_path):
    (tmp_path / "odd.so").write_text("text")
    assert "odd.so does not load" in onnxconv("ops", "--plugins", tmp_path, status=1).stderr


def test_fields_past_a_plugins_size_are_not_read(tmp_path):
    source = entry('1, offsetof(oc_plugin, op_count), "old", 99')
    compile_c(source, "-shared", "-fPIC", "-o", tmp_path / "old.so")
    assert onnxconv("ops", "--plugins", tmp_path).stdout == onnxconv("ops").stdout
