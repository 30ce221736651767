"""Ops that combine or order the elements along axes."""

import numpy as np

from tests.differential.builder import Builder
from tests.differential.oracle import Array, Rejected, agreed, formula, is_float, reference, runtime
from tests.differential.registry import ops


@ops(
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
    "ReduceSum ReduceSumSquare"
)
def reduce(g: Builder) -> None:
    element = g.element()
    if "Log" in g.op and not is_float(element):
        raise Rejected("the rounding of a logarithm to an integer is not specified")
    bounds = {"ReduceProd": (-1, 1), "ReduceLogSum": (0, 2)}.get(g.op, (-4, 4))
    x = g.tensor(g.shape(low=int(g.op == "ReduceMean")), element, bounds)
    axes = g.maybe(g.axes(x.rank), g.axes(x.rank, 0))
    # ONNX Runtime ignores negative axes of an empty tensor.
    doubtful = not axes or any(array.size == 0 for array in x.arrays)
    g.test(
        x,
        axes=axes if axes or g.opset >= 18 else None,
        keepdims=g.maybe(0, 1),
        noop_with_empty_axes=g.maybe(0, 1),
        oracle=agreed if doubtful else runtime,
    )


@ops("ArgMax ArgMin")
def arg_max(g: Builder) -> None:
    x = g.tensor(g.shape(1, low=1))
    g.test(x, axis=g.maybe(g.axis(x.rank)), keepdims=g.maybe(0, 1), select_last_index=g.maybe(0, 1))


@ops("CumSum CumProd")
def cumulative(g: Builder) -> None:
    x = g.tensor(g.shape(1), bounds=(-1, 1))
    axis = g.literal(g.axis(x.rank), g.element("T2"))
    g.test(x, axis, exclusive=g.maybe(0, 1), reverse=g.maybe(0, 1))


@ops("TopK")
def top_k(g: Builder) -> None:
    x = g.tensor(g.shape(1, low=1))
    axis = g.axis(x.rank)
    k = np.minimum(x.shape[axis], g.width())
    g.test(x, k=k, K=[k], axis=axis, largest=g.maybe(0, 1), outputs=2)


@ops("Unique")
def unique(g: Builder) -> None:
    x = g.tensor(g.shape(1, 3, low=1), bounds=(0, 2))
    if x.dtype.kind == "b":
        raise Rejected("ONNX Runtime lacks the type, and the reference misorders unsorted results")
    g.test(x, axis=g.maybe(g.axis(x.rank)), sorted=g.maybe(0, 1), outputs=g.integer(1, 4))


@ops("Softmax LogSoftmax Hardmax")
def softmax(g: Builder) -> None:
    x = g.tensor(g.shape(1), bounds=g.pick((-4, 4), (-200, 200)))
    g.test(x, axis=g.axis(x.rank))


@ops("LayerNormalization RMSNormalization")
def layer_norm(g: Builder) -> None:
    x = g.tensor(g.shape(1, low=1))
    axis = g.axis(x.rank)
    scale, bias = (g.tensor(g.pick(x.shape[axis:], g.narrowed(x.shape)), x.dtype) for _ in range(2))
    centers = g.op == "LayerNormalization"
    outputs = g.integer(1, 3) if centers and x.dtype == np.float32 else 1
    g.test(
        x,
        scale,
        g.maybe(bias) if centers else None,
        axis=axis,
        epsilon=g.maybe(0.1),
        outputs=outputs,
    )


@ops("BatchNormalization", since=7)
def batch_norm(g: Builder) -> None:
    x = g.tensor(g.shape(2, 5, low=1))
    lists = [g.tensor([x.shape[1]], x.dtype, (low, 2), constant=0.8) for low in (-2, -2, -2, 0.25)]
    training = int(g.opset >= 14 and g.chance(0.3))
    g.test(
        x,
        *lists,
        epsilon=g.maybe(0.1),
        momentum=g.maybe(0.5),
        training_mode=training,
        outputs=1 + 2 * training,
    )


@ops("InstanceNormalization GroupNormalization", since=6)
def group_norm(g: Builder) -> None:
    shape, groups = g.shape(3, 5, low=1), g.integer(1, 3)
    x = g.tensor([shape[0], shape[1] * groups, *shape[2:]])
    scale, bias = (g.tensor([x.shape[1]], x.dtype) for _ in range(2))
    g.test(x, scale, bias, num_groups=groups, epsilon=g.pick(0.01, 0.1))


@ops("LpNormalization")
def lp_norm(g: Builder) -> None:
    x = g.tensor(g.shape(1, low=1))
    g.test(x, axis=g.maybe(g.axis(x.rank)), p=g.maybe(1, 2))


@ops("MeanVarianceNormalization")
def mean_variance_norm(g: Builder) -> None:
    x = g.tensor(g.shape(4, 4, low=3))
    axes = g.maybe([0, 1], [1, 2, 3], [2, 3])

    def normalized(x: Array) -> Array:
        x, over = x.astype(float), tuple(axes or (0, 2, 3))
        return (x - x.mean(over, keepdims=True)) / (x.std(over, keepdims=True) + 1e-9)

    # ONNX Runtime's kernel takes only some lists of axes.
    g.test(x, axes=axes, oracle=formula(normalized))


@ops("LRN")
def local_response_norm(g: Builder) -> None:
    numbers = {name: g.maybe(0.5, 0.75, 2.0) for name in ("alpha", "beta", "bias")}
    g.test(g.tensor(g.shape(4, 4, low=1)), size=g.pick(1, 3, 5), **numbers)


@ops("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(g: Builder) -> None:
    x = g.tensor(g.shape(2, low=1), g.pick("float32", "float64"))
    batch, classes, *rest = x.shape
    labels = g.tensor([batch, *rest], g.element("Tind"), (0, classes.min() - 1))
    weights = g.tensor([classes], x.dtype, (0.5, 2)) if g.chance() else None
    reduction = g.maybe("none", "sum", "mean")
    ignored = g.maybe(0, 1, -100) if reduction in ("none", "sum") else None
    g.test(x, labels, weights, reduction=reduction, ignore_index=ignored, oracle=reference)
