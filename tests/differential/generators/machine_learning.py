"""The ops of ai.onnx.ml."""

from collections import defaultdict
from typing import Any

from tests.differential.builder import Builder, Value
from tests.differential.draws import WORDS
from tests.differential.registry import ops

OPSET = 17  # of the default domain
COMPARISONS = ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ")
KERNELS = ("LINEAR", "POLY", "RBF", "SIGMOID")


def quarters(g: Builder, count: int) -> list[float]:
    return [number / 4 for number in g.integers(count, -8, 8)]


def table(g: Builder, element: str | None = None, extremes: bool = False) -> tuple[Value, int]:
    """Rows of features, and the number of features."""
    width = g.integer(2, 12)
    return g.tensor([g.width(1), width], element, (-2, 2), extremes), width


def labels(g: Builder, count: int, integers_name: str) -> dict[str, Any]:
    if g.chance():
        return {"classlabels_strings": g.shuffled(WORDS)[:count]}
    return {integers_name: g.shuffled(range(count))}


@ops("Binarizer Normalizer Scaler", since=OPSET)
def scaling(g: Builder) -> None:
    x, width = table(g, "float32" if g.op == "Binarizer" else None)
    count = g.pick(1, width)
    g.test(
        x,
        threshold=g.maybe(0.5, -1.0),
        norm=g.pick("L1", "L2"),
        offset=quarters(g, count),
        scale=quarters(g, count),
    )


@ops("Imputer", since=OPSET)
def imputer(g: Builder) -> None:
    x, width = table(g, "float32", extremes=True)
    values = quarters(g, g.pick(1, width))
    g.test(x, imputed_value_floats=values, replaced_value_float=g.pick(0.5, 0.0))


@ops("ArrayFeatureExtractor", since=OPSET)
def feature_extractor(g: Builder) -> None:
    x = g.tensor(g.shape(1, 3, low=1))
    g.test(x, g.tensor([g.size(1)], "int64", (0, x.shape[-1].min() - 1)))


@ops("FeatureVectorizer", since=OPSET)
def feature_vectorizer(g: Builder) -> None:
    rows, element, widths = g.size(1), g.element(), g.integers(g.integer(1, 3), 1, 5)
    g.test(*(g.tensor([rows, width], element) for width in widths), inputdimensions=widths)


@ops("LabelEncoder", since=OPSET)
def label_encoder(g: Builder) -> None:
    lists = {"strings": WORDS, "int64s": range(-4, 4), "floats": [i / 2 for i in range(-4, 4)]}
    keys, values, count = g.pick(*lists), g.pick(*lists), g.integer(1, 8)
    element = {"strings": "object", "int64s": "int64", "floats": "float32"}[keys]
    pairs = {
        f"keys_{keys}": g.shuffled(list(lists[keys]))[:count],
        f"values_{values}": g.shuffled(list(lists[values]))[:count],
    }
    g.test(g.tensor(g.shape(1), element), default_int64=g.maybe(7), **pairs)


@ops("CategoryMapper OneHotEncoder", since=OPSET)
def categories(g: Builder) -> None:
    x, count = g.tensor(g.shape(1, 2, low=1), g.pick("object", "int64")), g.integer(1, 8)
    lists = {"cats_strings": g.shuffled(WORDS)[:count], "cats_int64s": g.shuffled(range(count))}
    if g.op == "OneHotEncoder":
        del lists["cats_int64s" if x.dtype.kind == "O" else "cats_strings"]
    g.test(x, default_string=g.maybe("other"), **lists)


@ops("LinearClassifier LinearRegressor", since=OPSET)
def linear_model(g: Builder) -> None:
    (x, width), count = table(g, "float32"), g.integer(2, 8)
    classifies = g.op == "LinearClassifier"
    g.test(
        x,
        coefficients=quarters(g, count * width),
        intercepts=quarters(g, count),
        targets=count,
        post_transform=g.maybe("SOFTMAX", "LOGISTIC") if classifies else None,
        **labels(g, count, "classlabels_ints"),
        outputs=1 + classifies,
    )


@ops("SVMRegressor", since=OPSET)
def svm_regressor(g: Builder) -> None:
    (x, width), count = table(g, "float32"), g.integer(1, 20)
    g.test(
        x,
        n_supports=count,
        support_vectors=quarters(g, count * width),
        coefficients=quarters(g, count),
        rho=quarters(g, 1),
        kernel_type=g.pick(*KERNELS),
        kernel_params=[0.125, g.pick(0.0, 1.0), g.pick(2.0, 3.0)],
    )


def forest(g: Builder, width: int, leaves: str, targets: int) -> dict[str, list[Any]]:
    """The attributes of some trees, with those of their leaves under the given prefix."""
    lists: dict[str, list[Any]] = defaultdict(list)
    comparisons = g.pick(COMPARISONS, [g.pick(*COMPARISONS)], ["LEQ"])

    def append(prefix: str, **entries: Any) -> None:
        for name, entry in entries.items():
            lists[f"{prefix}_{name}"].append(entry)

    for tree in range(g.integer(1, 12)):
        count, node, most = 1, 0, g.pick(3, 15, 60)
        while node < count:
            branches = count < most and g.chance(0.8)
            append(
                "nodes",
                treeids=tree,
                nodeids=node,
                modes=f"BRANCH_{g.pick(*comparisons)}" if branches else "LEAF",
                featureids=g.integer(0, width - 1),
                values=quarters(g, 1)[0],
                truenodeids=count * branches,
                falsenodeids=(count + 1) * branches,
                missing_value_tracks_true=g.integer(0, 1),
            )
            for target, weight in enumerate(quarters(g, 0 if branches else targets)):
                append(leaves, treeids=tree, nodeids=node, ids=target, weights=weight)
            count, node = count + 2 * branches, node + 1
    return lists


@ops("TreeEnsembleClassifier TreeEnsembleRegressor", since=OPSET)
def trees(g: Builder) -> None:
    x, width = table(g, g.pick("float32", "float32", "float64"), extremes=g.chance())
    classifies = g.op == "TreeEnsembleClassifier"
    count = g.integer(3, 6) if classifies else g.integer(1, 3)
    g.test(
        x,
        **forest(g, width, "class" if classifies else "target", count),
        **labels(g, count, "classlabels_int64s"),
        n_targets=count,
        base_values=g.maybe(quarters(g, count)),
        aggregate_function=g.maybe("AVERAGE", "MIN", "MAX"),
        post_transform=g.maybe("SOFTMAX", "LOGISTIC") if classifies else None,
        outputs=1 + classifies,
    )
