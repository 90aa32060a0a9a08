"""Each argument of a NumPy call works as in NumPy, or is refused by its name."""

import copy
import inspect

import numpy as np
import pytest
import scipy.special

import ringsmith as rs
from ringsmith._trace.array import FUNCTIONS, UFUNCS

rng = np.random.default_rng(0)
TYPES = {
    "x": rs.real(1, 9, shape=(3, 3)),
    "n": rs.integer(1, 9, shape=(3, 3)),
    "b": rs.bit(shape=(3, 3)),
}
INPUTS = {
    "x": rng.uniform(1, 9, (3, 3)),
    "n": rng.permutation(9).reshape(3, 3) + 1,
    "b": np.array([[1, 0, 1], [1, 1, 1], [0, 0, 1]], bool),
}
MASK = np.array([True, False, True])

# Values other than the default, for every option that NumPy has.
OPTIONS = {
    "axis": [0, 1, -1, (0, 1), None],
    "axis1": [1],
    "axis2": [0],
    "axes": [(1, 0), 1, [(-1, -2)] * 3],
    "dtype": [float, int, complex, bool, np.float16, np.uint8],
    "keepdims": [True],
    "initial": [2],
    "where": [MASK],
    "ddof": [1, 2],
    "correction": [1],
    "mean": [0.0],
    "weights": [np.arange(1, 10).reshape(3, 3)],
    "returned": [True],
    "y": [np.eye(3)],
    "rowvar": [False],
    "bias": [True],
    "fweights": [[1, 2, 3]],
    "aweights": [[1, 2, 3]],
    "n": [0, 2],
    "prepend": [0],
    "append": [0],
    "offset": [1],
    "k": [1, -1, 2],
    "start": [2],
    "order": ["C", "F", "A", "K"],
    "subok": [False, True],
    "shape": [(1, 9)],
    "newshape": [(1, 9)],
    "device": ["cpu"],
    "writeable": [True],
    "mode": ["wrap", "clip", "same", "full", "valid", "edge"],
    "casting": ["no", "unsafe"],
    "signature": ["ff->f"],
    "copy": [False, True],
    "optimize": [True, "optimal"],
    "constant_values": [1],
    "reflect_type": ["odd"],
    "stat_length": [1],
    "end_values": [1],
    "sparse": [True],
    "indexing": ["ij"],
    "num": [3],
    "endpoint": [False],
    "retstep": [True],
    "base": [2],
    "N": [2],
    "increasing": [True],
    "nan": [1],
    "posinf": [1],
    "neginf": [1],
    "kind": ["stable", "introselect", "table"],
    "stable": [True],
    "decimals": [1, -1],
    "rtol": [0.5],
    "atol": [2],
    "equal_nan": [True],
    "assume_unique": [False],
    "invert": [True],
    "side": ["right"],
    "sorter": [[0, 1, 2]],
    "default": [1],
    "left": [0],
    "right": [True],
    "period": [2],
    "deg": [True],
    "to_end": [1],
    "to_begin": [1],
    "edge_order": [2],
    "x": [[0, 1, 3]],
    "dx": [0.5],
    "wrap": [True],
    "include_initial": [True],
    "axisa": [0],
    "axisb": [0],
    "axisc": [0],
    "ord": [1, 3, -np.inf, 0, "nuc"],
    "rcond": [0.01],
    "full": [True],
    "w": [[1, 2, 3]],
    "cov": [True],
    "norm": ["ortho", "forward"],
    "s": [(2, 4)],
    "m": [0, 2],
    "minlength": [12],
    "bins": [3],
    "range": [(0, 20)],
    "density": [True],
    "method": ["lower"],
    "overwrite_input": [True],
    "a_min": [2],
    "a_max": [5],
    "min": [2],
    "max": [5],
}
BY_CONSTANTS = [np.power, np.float_power, np.left_shift, np.right_shift]
BY_CONSTANTS += [np.floor_divide, np.remainder, np.fmod]
UFUNC_OPTIONS = ["out", "where", "casting", "order", "dtype", "subok"]
# Those that signatures hide under `**kwargs`, or that NumPy before 2.4 has no signature for.
HIDDEN = {
    "pad": ["constant_values", "reflect_type", "stat_length", "end_values"],
    "einsum": ["dtype", "order", "casting"],
    "concatenate": ["axis", "out", "dtype", "casting"],
    "dot": ["out"],
    ".astype": ["order", "casting", "subok", "copy"],
    ".copy": ["order"],
    ".flatten": ["order"],
    ".reshape": ["order", "copy"],
}
UNLIKE_THEIR_FUNCTIONS = ["choose", "compress", "partition", "resize"]
# The arguments that have no default, where they are more than one array.
REQUIRED = {
    "concatenate stack hstack vstack dstack column_stack": lambda a: ([a, a.T],),
    "dot inner vdot kron tensordot append matmul vecdot cross solve": lambda a: (a, a.T),
    "isclose allclose array_equal array_equiv isin linspace logspace geomspace": lambda a: (a, a.T),
    "block multi_dot": lambda a: ([a, a.T],),
    "vander poly polyder polyint cumulative_sum cumulative_prod": lambda a: (a[0],),
    "insert put": lambda a: (a, 1, 1),
    "copyto": lambda a: (a, a.T.copy()),
    "putmask": lambda a: (a, np.eye(3) > 0, 1),
    "put_along_axis": lambda a: (a, np.eye(3, dtype=int), 1, 0),
    "outer meshgrid polyadd polysub polymul": lambda a: (a[0], a[1]),
    "apply_along_axis": lambda a: (np.cumsum, 0, a),
    "searchsorted": lambda a: (np.sort(a[0]), a),
    "select": lambda a: ([MASK], [a]),
    "compress extract": lambda a: (MASK, a),
    "interp": lambda a: (a, [0, 4, 7], [1, 0, 2]),
    "digitize": lambda a: (a, [0, 4, 7]),
    "histogram": lambda a: (a, [0, 4, 7]),
    "choose": lambda a: ([1, 0, 1], [a, a.T]),
    "bincount": lambda a: ([1, 0, 4], a[0]),
    "lstsq": lambda a: (np.tri(3, 2), a),
    "polyfit": lambda a: ([0, 1, 3], a, 1),
    "quantile percentile nanquantile nanpercentile": lambda a: (a, 0.3),
    "angle": lambda a: (a + 1j,),
    "convolve correlate polyval": lambda a: (a[0], a[1]),
    "swapaxes moveaxis": lambda a: (a, 0, 1),
    "rollaxis expand_dims full_like roll delete pad fill_diagonal": lambda a: (a, 1),
    "tile repeat resize matrix_power": lambda a: (a, 2),
    "split array_split hsplit vsplit": lambda a: (a, 3),
    "dsplit": lambda a: (a[None], 3),
    "take": lambda a: (a, [1, -2]),
    "take_along_axis": lambda a: (a, np.eye(3, dtype=int), 0),
    "squeeze": lambda a: (a[:1, :1],),
    "sliding_window_view": lambda a: (a, (2, 2)),
    "astype": lambda a: (a, float),
    "reshape": lambda a: (a.T, 9),
    "broadcast_to": lambda a: (a, (2, 3, 3)),
    "where": lambda a: (MASK, a, a.T),
    "einsum": lambda a: ("ij,jk", a, a),
}


def required(name):
    found = [make for names, make in REQUIRED.items() if name in names.split()]
    return found[0] if found else lambda a: (a,)


def options_of(function, name):
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        parameters = []
    named = [p.name for p in parameters if p.default is not p.empty and p.kind != p.POSITIONAL_ONLY]
    return list(dict.fromkeys([*named, *HIDDEN.get(name, [])]))


def calls():
    """The name of each call, how to make it of one array, and the names of its options."""
    for function in filter(callable, FUNCTIONS):
        if function in (np.result_type, np.empty_like, np.partition):  # No values are specified.
            continue
        name = function.__name__
        options = options_of(function, name)
        yield name, lambda a, f=function, **k: f(*required(f.__name__)(a), **k), options
    for name, member in vars(np.ndarray).items():
        is_alike = getattr(np, name, None) in FUNCTIONS and name not in UNLIKE_THEIR_FUNCTIONS
        if (callable(member) and is_alike) or f".{name}" in HIDDEN:

            def method(a, name=name, **keywords):
                first, *rest = required(name)(a)
                return getattr(first, name)(*rest, **keywords)

            options = options_of(member, f".{name}") + options_of(getattr(np, name, len), name)
            yield f".{name}", method, list(dict.fromkeys(options))
    for name, how in UFUNCS:
        ufunc = getattr(np, name, None) or getattr(scipy.special, name)
        options = UFUNC_OPTIONS + ["axis", "axes", "keepdims"] * bool(ufunc.signature)
        options += ["signature"] * (ufunc.nin == 2)
        if how == "at" or ufunc.nout > 1:
            continue
        if how == "accumulate":
            options = ["axis", "dtype", "out"]
        if how == "reduce":
            options = ["axis", "dtype", "out", "keepdims", "initial", "where"]

        def call(a, ufunc=ufunc, how=how, **keywords):
            first = a / 20 + 0.1 if ufunc in (np.arcsin, np.arccos, np.arctanh, np.arctan2) else a
            second = 2 if ufunc in BY_CONSTANTS else a.T
            operands = (first, second)[: 1 if how in ("reduce", "accumulate") else ufunc.nin]
            return getattr(ufunc, how)(*operands, **keywords)

        yield f"{name}.{how}", call, options


def arrays(result):
    return list(result) if isinstance(result, tuple | list) else [result]


def observing(call, name, option, value):
    """A function that makes the call. With `out`, it returns what that then holds."""

    def function(**inputs):
        a = inputs[name]
        if option != "out":
            result = call(a, **{option: value} if option else {})
            return arrays(a if result is None else result)
        out = np.zeros_like(np.copy(call(a)))
        assert call(a, out=out) is out
        return [out]

    return function


def numpys(function):
    """None if NumPy itself takes no such call, or ignores its `out`."""
    try:
        return function(**copy.deepcopy(INPUTS))
    except (TypeError, ValueError, IndexError, Warning, AssertionError):
        return None


def circuits(function):
    try:
        return rs.circuit(**TYPES)(function)(**INPUTS)
    except rs.CompileError as error:
        return error


def same(found, expected):
    def kind(array):
        return np.asarray(array).dtype.kind.replace("b", "i").replace("u", "i")

    return len(found) == len(expected) and all(
        (np.shape(x), kind(x)) == (np.shape(y), kind(y))
        and np.allclose(x, y, rtol=1e-12, atol=1e-12)
        for x, y in zip(found, expected, strict=True)
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("call", "options"), [pytest.param(*c[1:], id=c[0]) for c in calls()])
def test_no_option_is_ignored(call, options):
    kinds = []
    for name in TYPES:
        plain = observing(call, name, None, None)
        expected = numpys(plain)
        found = expected and circuits(plain)
        # NumPy's sums and products of bools are logic, where those of bits are integers.
        if expected and not isinstance(found, Exception) and same(found, expected):
            kinds.append(name)
    assert kinds
    for name in kinds:
        for option in options:
            for value in [None] if option == "out" else OPTIONS[option]:
                function = observing(call, name, option, value)
                expected, found = numpys(function), circuits(function)
                if expected is not None:
                    named = isinstance(found, Exception) and f"`{option}`" in str(found)
                    assert named or same(arrays(found), expected), (name, option, value, found)


REFUSED = {
    "n.mean(dtype=int)": "`dtype` int64",
    "n.var(dtype=int)": "`dtype` int64",
    "x.sum(dtype=np.float16)": "`dtype` float16",
    "b.sum(dtype=bool)": "`dtype` bool",
    "np.tile(b, 30).sum(dtype=np.uint8)": "`dtype` uint8",
    "x.astype(float, 'F')": "`order`",
    "x.copy('A')": "`order`",
    "x.ravel('K')": "`order`",
    "x.T.reshape(9, copy=False)": "copy",
    "np.pad(x, 1, 'edge', constant_values=1)": "`constant_values`",
    "np.einsum('ij,jk,kl', x, x, x, optimize=['fast'])": "path",
    "np.diff(x, -1)": "from 0 up",
    "np.diff(x, 3)": "no elements",
    "np.cov(x[None])": "vector or a matrix",
    "np.tensordot(x, x, 3)": "do not match",
    "np.tile(x, n[0, 0])": "only the first argument",
    "np.sum(MASK, out=n[0, 0, ...])": "traced `out`",
}


@pytest.mark.parametrize(("text", "reason"), REFUSED.items())
def test_refused_argument(text, reason):
    function = eval(compile(f"lambda x, n, b: {text}", "model.py", "eval"))
    with pytest.raises(rs.CompileError, match=f"^model.py:1: error: .*{reason}"):
        rs.circuit(**TYPES)(function).compile()


def test_a_narrow_type_may_count_bits_that_it_holds():
    circuit = rs.circuit(b=TYPES["b"])(lambda b: b.sum(dtype=np.uint8))
    assert circuit(INPUTS["b"]) == INPUTS["b"].sum(dtype=np.uint8)
