"""What to write in place of the NumPy that cannot be traced. docs/numpy.md lists the same."""

from typing import Any

import numpy as np

from .._source import calling_library, is_assigning, refusal
from ..errors import CompileError

_GROUPS = {
    "argwhere flatnonzero nonzero trim_zeros ix_": (
        "its length would be secret; keep the mask, as in np.where(mask, x, 0) or x[mask].sum()"
    ),
    "unique unique_all unique_counts unique_inverse unique_values": (
        "its length would be secret; count known values with (x[:, None] == values).sum(0)"
    ),
    "intersect1d setdiff1d setxor1d union1d": (
        "its length would be secret; np.isin(a, b) gives a mask of fixed length"
    ),
    "argpartition lexsort sort_complex": "write np.argsort or np.sort, of one real or integer key",
    "histogram2d histogramdd histogram_bin_edges": (
        "choose constant edges; np.digitize gives each value's bin, and np.histogram counts them"
    ),
    "piecewise": "write np.select(conditions, values)",
    "place": "write x[mask] = value, or np.where(mask, values, x)",
    "apply_over_axes": "give the reduction a tuple of axes, and keepdims=True",
    "einsum_path": "call np.einsum, which chooses its own path",
    "ravel_multi_index unravel_index": "write it out, as in i * n + j and divmod(k, n)",
    "packbits unpackbits bitwise_count": (
        "bits @ 2 ** np.arange(k) packs bits, and (n[..., None] >> np.arange(k)) & 1 unpacks them"
    ),
    "gcd lcm": "for a constant k, write rs.take(np.gcd(np.arange(k), k), n % k)",
    "frexp modf nextafter spacing unwrap real_if_close min_scalar_type": (
        "encrypted reals are approximate; return the value, and apply this to the result"
    ),
    "polydiv roots": "return the coefficients, and apply this to the result",
    "linalg.cholesky linalg.qr linalg.tensorinv linalg.tensorsolve": (
        "to solve a system, write np.linalg.solve with a matrix"
    ),
    "linalg.pinv": "for a matrix of full column rank, write np.linalg.solve(a.T @ a, a.T)",
    "linalg.slogdet": "write np.log(np.linalg.det(a)), for a positive determinant",
    "linalg.eig linalg.eigh linalg.eigvals linalg.eigvalsh linalg.svd linalg.svdvals": (
        "return the matrix and decompose the result, or iterate v = a @ v / np.linalg.norm(a @ v)"
    ),
    "linalg.cond linalg.matrix_rank": (
        "return the matrix and apply this to the result; rs.inv(a, lo, hi) promises a condition"
    ),
    "can_cast common_type": "pass x.dtype to np.result_type or np.can_cast",
    "may_share_memory shares_memory": "write x.copy() where you need an array of its own",
    "array2string array_repr array_str save savetxt savez savez_compressed "
    ".dump .dumps .tobytes .tofile": "the values are hidden here; return them from the circuit",
    "busday_count busday_offset datetime_as_string is_busday isnat": (
        "give dates as integers, such as days since a start"
    ),
    ".item .tolist": "write x[i], x.reshape(()) or list(x), which stay traced",
    ".resize": "write np.resize(x, shape), or x.reshape(shape)",
    ".byteswap .getfield .setfield .setflags .to_device .view .base .ctypes .data .device .flags "
    ".itemsize .nbytes .strides": "traced values have no bytes; use x.astype, x.copy() or x[...]",
}
REMEDIES = {name: remedy for names, remedy in _GROUPS.items() for name in names.split()}
"""By the name after `np.`; those of an array's own methods and attributes start with a dot."""

OF_OPTIONS = {
    "where": "write np.where(mask, new, old)",
    "initial": "combine the result with that value",
    **dict.fromkeys(("dtype", "casting", "signature"), "convert the operands with astype"),
}
IN_PLAIN = (
    "a traced value cannot be stored in a plain array, or index one",
    "start from a traced array: np.zeros(n, like=x), or np.zeros_like(x)",
)
_OTHERWISE = "docs/numpy.md lists what works; rs.approximate(f, x) fits any smooth function"

_OF_LIBRARIES = {
    "sklearn": "make a circuit of the model with rs.from_sklearn(model, x=...), and call that",
    "pandas": "keep traced values out of pandas: write series.to_numpy() @ x for series @ x",
    "scipy": "only the ufuncs of scipy.special work; write the rest in NumPy, or use rs.softmax",
    "torch": "make a circuit of the module with rs.from_torch(module, x=...), and call that",
}


def name_of(function: Any) -> str:
    module = getattr(function, "__module__", None) or "numpy"
    return f"{module.replace('numpy', 'np')}.{function.__name__}"


def unsupported(name: str) -> CompileError:
    """`name` is as users write it, such as `np.linalg.svd` or `.tolist()`."""
    key = name.removeprefix("np.").removesuffix("()")
    remedy = REMEDIES.get(key) or REMEDIES.get(key.lstrip("."), _OTHERWISE)
    return refusal(f"`{name}` is not supported on traced values", remedy)


def unsupported_ufunc(ufunc: np.ufunc, method: str) -> CompileError:
    name = "np." * (getattr(np, ufunc.__name__, None) is ufunc) + ufunc.__name__
    if method == "__call__":
        return unsupported(name)
    return refusal(
        f"`{name}.{method}` is not supported on traced values",
        f"apply {name} to slices of the array, as with functools.reduce",
    )


def not_plain(wanted: str, *notes: str) -> CompileError:
    """For code that asks for the values themselves. `notes` serve where the cause is unknown."""
    if library := calling_library():
        return refusal(f"{library} cannot compute on traced values", _OF_LIBRARIES[library])
    if is_assigning():
        return refusal(*IN_PLAIN)
    return refusal(f"a traced value cannot become {wanted}", *notes)
