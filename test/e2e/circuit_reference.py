"""Runs the lines of a random circuit on plain NumPy arrays, with nothing of Ringsmith's.

Integers and bits are int64, which the generator's bounds keep from wrapping. Residues and
polynomials are objects of the class below.
"""

import numbers
import types

import numpy as np
import scipy.special
from circuit_forms import PREAMBLE

RESOLUTION = 1e-4


class Residue:
    """An element of Z_t[X]/(X^n + 1), by the schoolbook. With n = 1 it is an integer modulo t."""

    def __init__(self, coefficients, t):
        self.coefficients, self.t = [int(c) % t for c in coefficients], t

    def like(self, other):
        if isinstance(other, numbers.Integral):
            return Residue([other] + [0] * (len(self.coefficients) - 1), self.t)
        return other

    def __add__(self, other):
        if not isinstance(other := self.like(other), Residue):
            return NotImplemented
        return Residue(map(int.__add__, self.coefficients, other.coefficients), self.t)

    def __mul__(self, other):
        if not isinstance(other := self.like(other), Residue):
            return NotImplemented
        n = len(self.coefficients)
        full = [0] * (2 * n)
        for i, a in enumerate(self.coefficients):
            for j, b in enumerate(other.coefficients):
                full[i + j] += a * b
        return Residue([full[i] - full[n + i] for i in range(n)], self.t)

    __radd__, __rmul__ = __add__, __mul__

    def __eq__(self, other):
        return not any((self - other).coefficients)

    def __neg__(self):
        return self * -1

    def __sub__(self, other):
        return self + -other

    def __rsub__(self, other):
        return -self + other

    def __pow__(self, exponent):
        return self * self ** (exponent - 1) if exponent else self.like(1)


class _Scalar(np.ndarray):
    """Stands for the scalars that NumPy lacks for objects. No other array shares its memory."""

    def __array_wrap__(self, array, context=None, return_scalar=False):
        return array[()] if return_scalar else array


def _sigmoid(x, taylor=None):
    assert taylor in (None, 5)
    return 1 / 2 + x / 4 - x**3 / 48 + x**5 / 480 if taylor else 1 / (1 + np.exp(-x))


def _lookup(table, bits):
    index = sum(bits[..., -1 - place] << place for place in range(bits.shape[-1]))
    return np.array(table[index], float if table.dtype == float else int)


def _repeat(count, step, state):
    for _ in range(count):
        state = step(state)
    return state


def _layer_norm(x, axis, eps):
    return (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + eps)


_PLAIN_RINGSMITH = types.SimpleNamespace(
    relu=lambda x: np.maximum(x, 0),
    gelu=lambda x: x * scipy.special.ndtr(x),
    silu=lambda x: x * scipy.special.expit(x),
    softmax=scipy.special.softmax,
    layer_norm=_layer_norm,
    take=np.take,
    sigmoid=_sigmoid,
    lookup=_lookup,
    repeat=_repeat,
    approximate=lambda f, x: f(x),
    assume=lambda x, lo, hi: x,
)


class Reference:
    """The variables of a circuit's function, as its lines are run one by one."""

    def __init__(self, changed=False):
        self.names, self._zero, self._polynomials = {}, None, False
        exec(PREAMBLE, self.names)
        self.names |= {"rs": _PLAIN_RINGSMITH, "flip": lambda bits: 1 - bits, "CHANGED": changed}
        self.names["compared"] = self._compared
        self.has_near_ties = False

    def _compared(self, *values):
        gaps = np.diff(np.unique(np.concatenate([np.ravel(value) for value in values])))
        self.has_near_ties |= bool((gaps < RESOLUTION).any())
        return values

    def give(self, name, declared, values):
        _, t, length = declared.element
        if t:
            self._zero, self._polynomials = Residue([0] * (length or 1), t), bool(length)
            rows = values.reshape(-1, length or 1)
            shape = values.shape[:-1] if length else values.shape
            values = np.array([Residue(row, t) for row in rows], object).reshape(shape)
        self.names[name] = values.copy()[()]
        self._tidy(name)

    def run(self, name, statement):
        """`name` is the variable that the statement sets or writes to."""
        exec(statement, self.names)
        self._tidy(name)

    def _tidy(self, name):
        """A bare object becomes a `_Scalar`, which is read-only, and so does a copy of one."""
        value = self.names[name]
        if isinstance(value, _Scalar):
            value = self.names[name] = np.array(value)[()]
        if not isinstance(value, np.ndarray | np.generic):
            value = self.names[name] = np.array(self._zero + value, object).view(_Scalar)
            value.flags.writeable = False
        if value.dtype == bool:  # From `all` and `any`.
            value = self.names[name] = value.astype(np.int64)
        if value.dtype == object and any(np.ndim(x) for x in value.flat):
            raise ValueError("only an array of objects lets an element be set to a sequence")
        if value.dtype == object and value.flags.writeable:
            value += self._zero  # Padding and joining leave integers among the residues.

    def result(self, name):
        value = np.asarray(self.names[name])
        if value.dtype != object:
            return value
        rows = np.array([(self._zero + x).coefficients for x in value.flat])
        return rows.reshape(*value.shape, -1) if self._polynomials else rows.reshape(value.shape)
