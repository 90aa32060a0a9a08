"""Ensembles of decision trees, as one batch of comparisons and one of products.

1. Every distinct test of the forest is made once.
2. A leaf is reached if the product of the outcomes on its path is 1.
3. Those products, times the leaves' values, are the scores.

Take `1 if x <= 3 else (2 if y <= 5 else 4)`, with a = (x <= 3) and b = (y <= 5). Its paths are
[a, 1], [1 - a, b] and [1 - a, 1 - b], and its value is a + 2 (1 - a) b + 4 (1 - a)(1 - b).
"""

import collections
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._source import refusal
from ..._trace.array import Array
from .classical import classified, transformed
from .common import Operator, Tensor, choice, widened

# In the order of TreeEnsemble's numbers for them.
_MODES: dict[str, Operator] = {
    "BRANCH_LEQ": np.less_equal,
    "BRANCH_LT": np.less,
    "BRANCH_GTE": np.greater_equal,
    "BRANCH_GT": np.greater,
    "BRANCH_EQ": np.equal,
    "BRANCH_NEQ": np.not_equal,
    "BRANCH_MEMBER": np.equal,
}
_AGGREGATES = ("AVERAGE", "SUM", "MIN", "MAX")
_TRANSFORMS = ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT")


class _Test(NamedTuple):
    mode: str
    feature: int
    thresholds: tuple[float, ...]
    """One, or the members of a set."""


class _Branch(NamedTuple):
    test: _Test
    if_true: Hashable
    if_false: Hashable


Path = list[tuple[_Test, bool]]


def _paths(branches: Mapping[Any, _Branch], roots: Iterable[Hashable]) -> list[tuple[Any, Path]]:
    """Each leaf, and the outcomes that lead to it. Whatever is no branch is a leaf."""
    waiting: list[tuple[Hashable, Path]] = [(root, []) for root in roots]
    seen, found = set(), []
    while waiting:
        node, path = waiting.pop()
        if node not in branches:
            found.append((node, path))
            continue
        if node in seen:
            raise refusal("this is no tree: two paths lead to one branch")
        seen.add(node)
        test, if_true, if_false = branches[node]
        if if_true == if_false:
            waiting.append((if_true, path))
        elif not np.isfinite(test.thresholds).any():
            # Such a test only sets the missing values apart, and an input has none.
            holds = choice("a mode", test.mode, _MODES)(0, test.thresholds).any()
            waiting.append((if_true if holds else if_false, path))
        else:
            waiting += [(if_true, [*path, (test, True)]), (if_false, [*path, (test, False)])]
    return found[::-1]


def _outcomes(x: Tensor, mode: str, tests: Sequence[_Test]) -> Tensor:
    """[row, test]."""
    features = [test.feature for test in tests for _ in test.thresholds]
    thresholds = np.concatenate([test.thresholds for test in tests])
    bits = choice("a mode", mode, _MODES)(x[:, features], thresholds)
    if len(features) == len(tests):
        return bits
    owners = np.repeat(np.arange(len(tests)), [len(test.thresholds) for test in tests])
    return bits @ np.eye(len(tests), dtype=int)[owners]


def _scores(
    x: Tensor,
    branches: Mapping[Any, _Branch],
    roots: Sequence[Hashable],
    leaves: Mapping[Any, Tensor],
    aggregate: str,
    tracks_missing: Any,
) -> Tensor:
    """[row, target]. `leaves` has the value of each for every target."""
    x = x[None] if x.ndim == 1 else x
    if not isinstance(x, Array) and np.isnan(x).any() and np.any(tracks_missing):
        raise refusal("Ringsmith's trees take no missing values")
    share = choice("the aggregate", aggregate, {"SUM": 1, "AVERAGE": 1 / len(roots)})
    paths = _paths(branches, roots)
    # Half the leaves of a forest with two classes add nothing.
    paths = [own for own in paths if leaves[own[0]].any()] or paths[:1]
    values = share * np.array([leaves[leaf] for leaf, _ in paths])
    by_mode = collections.defaultdict(list)
    for test in dict.fromkeys(test for _, path in paths for test, _ in path):
        by_mode[test.mode].append(test)
    if not by_mode:
        return 0 * x[:, :1] + values.sum(axis=0)
    bits = np.hstack([_outcomes(x, mode, tests) for mode, tests in by_mode.items()])
    columns = {test: n for n, test in enumerate(t for own in by_mode.values() for t in own)}

    # A step is b, 1 - b, or the 1 that fills a short path: sign · b + (sign < 1).
    which, sign = np.zeros((2, len(paths), max(len(path) for _, path in paths)), int)
    for number, (_, path) in enumerate(paths):
        which[number, : len(path)] = [columns[test] for test, _ in path]
        sign[number, : len(path)] = [1 if holds else -1 for _, holds in path]
    return (bits[:, which] * sign + (sign < 1)).prod(axis=2) @ values


def _numbers(attributes: Mapping[str, Any], name: str) -> Tensor:
    """Opset 3 may give them as a tensor, for their precision."""
    return widened(np.asarray(attributes.get(f"{name}_as_tensor", attributes.get(name, ()))))


def _thresholds(x: Tensor, given: Mapping[str, Any]) -> Tensor:
    """Trees round their input to float32, which moves a threshold by half its last place.

    That is 64 for a time of 1.7e9 seconds. A move of less than the resolution is left out, so that
    a value that lies on its threshold is still a tie.
    """
    thresholds = _numbers(given, "nodes_values")
    if "nodes_values" not in given:
        return thresholds
    modes = np.array(given["nodes_modes"])
    upward = np.isin(modes, ["BRANCH_LEQ", "BRANCH_GT"])
    beyond = np.nextafter(
        thresholds.astype(np.float32), np.float32(np.where(upward, np.inf, -np.inf))
    )
    move = (beyond - thresholds) / 2
    least = x.engine.resolution if isinstance(x, Array) else 0
    moves = (upward | np.isin(modes, ["BRANCH_LT", "BRANCH_GTE"])) & (abs(move) >= least)
    # A whole number may lie just halfway, and then rounds to the even one of its neighbours.
    middle = thresholds + move
    middle = np.where(middle.astype(np.float32) == beyond, np.nextafter(middle, thresholds), middle)
    return np.where(moves, middle, thresholds)


def _listed_scores(x: Tensor, given: Mapping[str, Any], prefix: str, targets: int) -> Tensor:
    """Of the two older operators, which list branches and leaves alike, by tree and number."""
    trees = given["nodes_treeids"]
    nodes, if_true, if_false = (
        list(zip(trees, given[f"nodes_{name}"], strict=True))
        for name in ("nodeids", "truenodeids", "falsenodeids")
    )
    tests = given["nodes_modes"], given["nodes_featureids"], _thresholds(x, given)
    branches = {
        node: _Branch(_Test(mode, feature, (threshold,)), *children)
        for node, mode, feature, threshold, *children in zip(
            nodes, *tests, if_true, if_false, strict=True
        )
        if mode != "LEAF"
    }
    leaves = {node: np.zeros(targets) for node in nodes if node not in branches}
    places = (given[f"{prefix}_{name}"] for name in ("treeids", "nodeids", "ids"))
    weights = _numbers(given, f"{prefix}_weights")
    for tree, number, target, weight in zip(*places, weights, strict=True):
        leaves[tree, number][target if targets > 1 else 0] += weight
    # The first node of each tree is its root.
    roots = list(dict(zip(trees[::-1], nodes[::-1], strict=True)).values())[::-1]
    aggregate = given.get("aggregate_function", "SUM")
    tracks = given.get("nodes_missing_value_tracks_true")
    scores = _scores(x, branches, roots, leaves, aggregate, tracks)
    base = _numbers(given, "base_values")
    return scores + base[-targets:] if base.size else scores


def _regressor(x: Tensor, n_targets: int, post_transform: str = "NONE", **given: Any) -> Tensor:
    return transformed(_listed_scores(x, given, "target", n_targets), post_transform)


def _classifier(x: Tensor, post_transform: str = "NONE", **given: Any) -> Tensor:
    classes = given.get("classlabels_int64s") or given["classlabels_strings"]
    one_score = len(classes) == 2 and len(set(given["class_ids"])) == 1
    scores = _listed_scores(x, given, "class", 1 if one_score else len(classes))
    # As onnxruntime does, take a score with no negative part for the second class's probability.
    is_share = post_transform == "NONE" and _numbers(given, "class_weights").min() >= 0
    return classified(scores, classes, post_transform, 0.5 if is_share else 0.0)


def _ensemble(
    x: Tensor, n_targets: int, aggregate_function: int = 1, post_transform: int = 0, **given: Any
) -> Tensor:
    """Opset 5 numbers branches and leaves apart. A NaN ends each set of members."""
    members = widened(given.get("membership_values", np.zeros(0)))
    sets = iter(np.split(members, np.flatnonzero(np.isnan(members)) + 1))
    names = list(_MODES)
    members_mode = names.index("BRANCH_MEMBER")
    tests = (
        _Test(
            names[mode], feature, tuple(set(next(sets)[:-1])) if mode == members_mode else (split,)
        )
        for mode, feature, split in zip(
            given["nodes_modes"],
            given["nodes_featureids"],
            widened(given["nodes_splits"]),
            strict=True,
        )
    )
    if_true, if_false = (
        zip(given[f"nodes_{side}leafs"], given[f"nodes_{side}nodeids"], strict=True)
        for side in ("true", "false")
    )
    rows = zip(tests, if_true, if_false, strict=True)
    branches = {(0, number): _Branch(*row) for number, row in enumerate(rows)}
    values = np.eye(n_targets)[given["leaf_targetids"]] * given["leaf_weights"][:, None]
    leaves = {(1, number): value for number, value in enumerate(values)}
    roots = [(0, root) for root in given["tree_roots"]]
    tracks = given.get("nodes_missing_value_tracks_true")
    scores = _scores(x, branches, roots, leaves, _AGGREGATES[aggregate_function], tracks)
    return transformed(scores, _TRANSFORMS[post_transform])


OPERATORS: dict[str, Operator] = {
    "TreeEnsemble": _ensemble,
    "TreeEnsembleClassifier": _classifier,
    "TreeEnsembleRegressor": _regressor,
}
