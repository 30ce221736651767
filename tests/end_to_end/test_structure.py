"""Equal blocks become one function and a loop, which compute what the blocks did."""

import json
import os

import numpy as np
import onnx
import onnxruntime
import pytest

from tests.end_to_end.stacks import Builder, random_stack, residual_network, transformer
from tests.end_to_end.support import onnxconv
from tests.models.source import parameter_counts

# For a longer search: STACK_SEEDS=100:400
SEEDS = range(*map(int, os.environ.get("STACK_SEEDS", "0:16").split(":")))
SIZES = {"batch": 2, "sequence": 3, "past": 4, "total": 7, "length": 5, "": 19}


def dilated_stack(named):
    net = Builder(named)
    x = net.input("image", ["batch", 16, None, None])
    for index, dilation in enumerate([1, 2, 4, 8, 1, 2]):
        net.module = f"blocks.{index}"
        y = net.add("Tanh", net.conv("filter", x, 16, 16, 3, dilation=dilation))
        x = net.add("Add", x, net.conv("mix", net.add("Softmax", y, axis=1), 16, 16))
    net.output("y", x)
    return net.model()


def many_heads(named):
    """Each reads the same value, and all are joined at the end."""
    net = Builder(named)
    x = net.input("x", ["batch", 12, 8])
    heads = []
    for index in range(12):
        net.module = f"heads.{index}"
        row = net.add("Gather", x, net.constant(index), axis=1)
        heads.append(net.add("Softmax", net.linear("score", row, 8, 8)))
    net.module = ""
    net.output("y", net.add("Concat", *heads, axis=1))
    return net.model()


def wide_blocks(named):
    """Each block reads nine inputs."""
    net = Builder(named)
    inputs = [net.input(f"side_{letter}", ["batch", 8]) for letter in "abcdefghi"]
    x = inputs[0]
    for index in range(3):
        net.module = f"blocks.{index}"
        x = net.add("Softmax", net.linear("mix", net.add("Concat", x, *inputs, axis=1), 80, 8))
    net.output("y", x)
    return net.model()


def sized_by_data(named):
    """A size that an inner block finds is read after the layers."""
    net = Builder(named)
    x = net.input("x", ["batch", 8])
    sizes = []
    for index in range(3):
        for part in "first", "second":
            net.module = f"blocks.{index}/{part}"
            x = net.add("Softmax", net.linear("mix", x, 8, 8))
            found = net.add("NonZero", net.add("Greater", x, net.constant(0.125, np.float32)))
            sizes.append(net.add("Shape", found))
        net.module = f"blocks.{index}"
        x = net.norm("norm", net.add("Tanh", net.linear("out", x, 8, 8)), 8)
    net.module = ""
    net.output(
        "sizes", net.add("Cast", net.add("Concat", *sizes, axis=0), to=onnx.TensorProto.FLOAT)
    )
    net.output("y", x)
    return net.model()


def awkward_modules(named):
    """Their names are those of what the other files declare, or differ only in an underscore."""
    net = Builder(named)
    x = net.input("x", ["batch", 8])
    modules = ["metadata", "weight_layout", "weight_rows", "derive_weights", "stage1.1", "stage11"]
    taps = []
    for length, module in enumerate(modules, start=4):
        net.module = module
        taps.append(net.linear("tap", x, 8, 8))
        for step in range(length):
            x = net.add(["Softmax", "LogSoftmax", "LpNormalization"][step % 3], x)
    net.module = ""
    net.output("y", net.add("Concat", x, *taps, axis=1))
    return net.model()


NETWORKS = {
    "sized_by_data": sized_by_data,
    "awkward": awkward_modules,
    "hidden_states": lambda named: transformer(named, 9, taps=True),
    "residual": residual_network,
    "encoder": lambda named: transformer(named, 4),
    "decoder": lambda named: transformer(named, 4, cached=True),
    "heads_differ": lambda named: transformer(named, 5, heads=(2, 4, 1)),
    "dilated": dilated_stack,
    "many_heads": many_heads,
    "wide": wide_blocks,
}
MODELS = {
    f"{name}_{style}": make(style == "named")
    for name, make in NETWORKS.items()
    for style in ("named", "nameless")
} | {f"random_{seed}": random_stack(seed) for seed in SEEDS}
either_style = pytest.mark.parametrize("style", ["named", "nameless"])


def random_input(random, declared, flag):
    kind = declared.type.tensor_type
    shape = [dim.dim_value or SIZES[dim.dim_param] for dim in kind.shape.dim]
    if kind.elem_type == onnx.TensorProto.BOOL:
        return np.array(flag)
    if kind.elem_type == onnx.TensorProto.INT64:
        return random.integers(0, 2 if "mask" in declared.name else 10, shape)
    return random.normal(size=shape).astype(np.float32)


def write_case(model, folder):
    folder.mkdir()
    onnx.save(model, folder / "model.onnx")
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    for number in range(2):
        random = np.random.default_rng(number)
        feed = {each.name: random_input(random, each, number == 1) for each in model.graph.input}
        data = folder / f"test_data_set_{number}"
        data.mkdir()
        for kind, arrays in ("input", feed.values()), ("output", session.run(None, feed)):
            for position, array in enumerate(arrays):
                onnx.save_tensor(
                    onnx.numpy_helper.from_array(array), data / f"{kind}_{position}.pb"
                )


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stacks")
    for name, model in MODELS.items():
        write_case(model, folder / name)
    strict = {**os.environ, "CXXFLAGS": "-Wall -Wextra -Werror"}
    result = onnxconv("verify", folder, "--json", "--max-error", "1e-4", status=None, env=strict)
    return {each["name"].split("/")[-1]: each for each in json.loads(result.stdout)}


@pytest.fixture
def source_of(convert):
    return lambda model, *options: (convert(model, *options) / "net.cpp").read_text()


@pytest.mark.parametrize("name", MODELS)
def test_it_matches_onnx_runtime(verdicts, name):
    assert verdicts[name]["passed"], verdicts[name]["message"]


@either_style
@pytest.mark.parametrize(
    ("cached", "options"),
    [(False, []), (True, []), (True, ["--state=past_key_values.*=present.*"])],
)
def test_more_layers_add_no_line(source_of, style, cached, options):
    models = (transformer(style == "named", layers, cached) for layers in (3, 6, 12, 96))
    sources = [source_of(model, *options) for model in models]
    assert len({source.count("\n") for source in sources}) == 1
    assert sources[0].count("  for (") == 1
    assert sources[0].count("layer_norm(") == 2


@either_style
def test_more_layers_add_no_line_if_each_is_an_output(source_of, style):
    models = (transformer(style == "named", layers, taps=True) for layers in (12, 24, 48))
    assert len({source_of(model).count("\n") for model in models}) == 1


@either_style
def test_blocks_that_differ_in_a_stride_take_it_as_a_parameter(source_of, style):
    source = source_of(MODELS[f"residual_{style}"])
    # The stem, four in the block with a projection, and three in the other.
    assert source.count("conv_channels_last(") == 8
    assert source.count(".strides = {stride, stride}") == 2
    assert source.count("/*stride=*/2") == 2
    assert source.count("  for (") == 3


@either_style
def test_numbers_that_follow_no_rule_come_from_a_table(source_of, style):
    assert "{1, 2, 4, 8, 1, 2};" in source_of(MODELS[f"dilated_{style}"])


@either_style
def test_a_loop_collects_results(source_of, style):
    source = source_of(MODELS[f"many_heads_{style}"])
    assert "std::array<View<float>, 12>" in source
    assert source.count("gather(") == 1


@either_style
def test_many_values_are_passed_in_a_struct(source_of, style):
    source = source_of(MODELS[f"wide_{style}"])
    assert "in.side_i" in source
    assert parameter_counts(source) == [4]


def test_steps_without_names_are_named_by_role_and_place(source_of):
    source = source_of(MODELS["residual_nameless"])
    assert "residual_block(StepContext&" in source
    assert "w.conv3.weight" in source
    assert "// [batch, (height + 1) / 2, (width + 1) / 2, 16]" in source
    assert "?" not in source
    assert "auto query" in source_of(MODELS["decoder_nameless"])


def test_a_sorted_file_gives_the_same_functions(source_of):
    """An optimiser puts first all nodes that it can work out at once."""
    net = Builder(named=True)
    x, style = net.input("x", ["batch", 8]), net.input("style", ["batch", 8])
    gains = []
    for index in range(6):
        net.module = f"blocks.{index}"
        gains.append(net.linear("gain", style, 8, 8))
    for index, gain in enumerate(gains):
        net.module = f"blocks.{index}"
        x = net.add("Mul", net.add("Softmax", net.linear("mix", x, 8, 8)), gain)
    net.output("y", x)
    source = source_of(net.model())
    assert source.count("linear(") == 2
    assert source.count("  for (") == 1


def test_steps_that_draw_keep_their_own_generators(source_of):
    net = Builder(named=True)
    x = net.input("x", ["batch", 8])
    for index in range(4):
        net.module = f"blocks.{index}"
        noise = net.add("RandomNormalLike", x, seed=1.0)
        x = net.add("Softmax", net.add("Add", net.linear("mix", x, 8, 8), noise))
    net.output("y", x)
    assert source_of(net.model()).count("static RandomSource") == 4
