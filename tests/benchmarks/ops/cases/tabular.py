"""The ops of classical machine learning."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tests.benchmarks.ops.case import Case, Operand, constant, indices, random

FEATURES = 32
TABLE = random((4096, FEATURES))


def numbers(count: int) -> list[float]:
    return list(np.random.default_rng(count).uniform(-1, 1, count))


def forest(trees: int, depth: int) -> dict[str, Any]:
    """Full trees, each with its nodes in the order of a heap."""
    inner, size = 2**depth - 1, 2 ** (depth + 1) - 1
    tree, node = np.divmod(np.arange(trees * size), size)
    is_leaf = node >= inner
    return {
        "n_targets": 1,
        "nodes_treeids": tree,
        "nodes_nodeids": node,
        "nodes_featureids": (tree + 7 * node) % FEATURES,
        "nodes_values": numbers(len(node)),
        "nodes_modes": ["LEAF" if each else "BRANCH_LEQ" for each in is_leaf],
        "nodes_truenodeids": np.where(is_leaf, 0, 2 * node + 1),
        "nodes_falsenodeids": np.where(is_leaf, 0, 2 * node + 2),
        "target_treeids": tree[is_leaf],
        "target_nodeids": node[is_leaf],
        "target_ids": 0 * node[is_leaf],
        "target_weights": numbers(int(is_leaf.sum())),
    }


def ml(op: str, *operands: Operand, **attributes: Any) -> Case:
    return Case(f"ai.onnx.ml::{op}", "", operands, **attributes)


def cases() -> Iterator[Case]:
    row, codes = numbers(FEATURES), list(range(20))
    yield ml("ArrayFeatureExtractor", TABLE, constant(range(0, FEATURES, 2)))
    yield ml("Binarizer", TABLE)
    yield ml("FeatureVectorizer", TABLE, TABLE, inputdimensions=[FEATURES] * 2)
    yield ml("Imputer", TABLE, imputed_value_floats=row, replaced_value_float=float("nan"))
    yield ml("LabelEncoder", indices((20000,), 20), keys_int64s=codes, values_int64s=codes[::-1])
    yield ml("LinearRegressor", TABLE, coefficients=row, intercepts=[1.0])
    yield ml("Normalizer", TABLE, norm="L2")
    yield ml("OneHotEncoder", indices((10000,), 20), cats_int64s=codes)
    yield ml("Scaler", TABLE, offset=row, scale=row)
    rows = random((256, FEATURES))
    yield ml("TreeEnsembleRegressor", rows, **forest(50, 6))
    machine = {"support_vectors": numbers(200 * FEATURES), "coefficients": numbers(200)}
    kernel = {"kernel_type": "RBF", "kernel_params": [0.02, 0.0, 3.0]}
    yield ml("SVMRegressor", rows, n_supports=200, rho=[0.5], **machine, **kernel)
    grams: dict[str, Any] = {"ngram_counts": [0], "ngram_indexes": codes, "pool_int64s": codes}
    lengths = {"min_gram_length": 1, "max_gram_length": 1, "max_skip_count": 0}
    yield Case("TfIdfVectorizer", "", [indices((64, 256), 40)], mode="TF", **grams, **lengths)
