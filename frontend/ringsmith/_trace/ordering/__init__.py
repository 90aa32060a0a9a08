"""What looks at the order of values: comparisons, corners, ranks, bins and quotients."""

from typing import Any

import numpy as np

from ..arithmetic import invert
from ..array import Array, Function
from ..operands import constant
from . import division, pairs, ranks, tables
from .pairs import equal, greater

BINARY: dict[str, Function] = {
    "greater": greater,
    "less": lambda a, b: greater(b, a),
    "greater_equal": lambda a, b: invert(greater(b, a)),
    "less_equal": lambda a, b: invert(greater(a, b)),
    "equal": equal,
    "not_equal": lambda a, b: invert(equal(a, b)),
    **dict.fromkeys(("maximum", "fmax"), pairs.maximum),
    **dict.fromkeys(("minimum", "fmin"), pairs.minimum),
    "floor_divide": division.floor_divide,
    "remainder": division.remainder,
    "right_shift": division.right_shift,
    "bitwise_and": division.bitwise_and,
    "bitwise_or": division.bitwise_or,
    "bitwise_xor": division.bitwise_xor,
}
UNARY: dict[str, Function] = {
    "absolute": pairs.absolute,
    "fabs": lambda x: pairs.absolute(x * 1.0),
    "sign": pairs.sign,
}


def _towards(reduction: Function, descending: bool) -> Function:
    return lambda x, axis=None, keepdims=False: reduction(x, axis, keepdims, descending)


def _percentile(x: Array, q: Any, axis: Any = None, keepdims: bool = False) -> Any:
    return ranks.quantile(x, q if isinstance(q, Array) else constant(q) / 100, axis, keepdims)


GREATEST, LEAST = _towards(ranks.extreme, True), _towards(ranks.extreme, False)
NEW: dict[Function, Function] = {
    np.argmax: _towards(ranks.place_of_extreme, True),
    np.argmin: _towards(ranks.place_of_extreme, False),
    np.clip: pairs.clip,
    np.sort: ranks.sort,
    np.argsort: ranks.argsort,
    np.median: lambda x, axis=None, keepdims=False: ranks.quantile(x, 0.5, axis, keepdims),
    np.quantile: ranks.quantile,
    np.percentile: _percentile,
    np.digitize: tables.digitize,
}
