"""Rolls the traced rounds of `rs.repeat` into loops.

Every round is traced, as in a Python loop, so a step may have side effects or change as it goes.
Afterwards, rounds that do the same become one op. With `s = np.roll(s, 1) + x`, from `s = x`:

    round 1   v0 = gather x     v1 = add v0, x
    round 2   v2 = gather v1    v3 = add v2, x
    round 3   v4 = gather v3    v5 = add v4, x

The last round gives the pattern, since there the state no longer looks like the `x` that it began
as. Earlier rounds join it for as long as they fit: `v5 = repeat 3 times from x`.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .engine import ArrayType

Value = int
"""An op's result has the number of that op. Inputs and constants are negative."""

# Stands for a result that no op reads.
_UNREAD = -(2**62)
# Fewer would be no smaller as a loop, and the compiler does more with straight code.
_FEWEST_ROUNDS = 3


class Form(NamedTuple):
    """An op of the `fhe` dialect, less its operands."""

    before: str
    after: str
    location: int


class Loop(NamedTuple):
    """Its operands are the first states, and then what its body reads from outside.

    The body numbers values on its own: those operands, and then the results of its ops in order.
    """

    rounds: int
    types: tuple[ArrayType, ...]
    body: tuple["Op", ...]
    yielded: tuple[Value, ...]
    location: int


class Op(NamedTuple):
    form: Form | Loop
    operands: tuple[Value, ...]
    results: tuple[Value, ...]


class Boundary(NamedTuple):
    """The moment before a round, or after the last."""

    position: int
    """The number of the next op."""
    state: list[tuple[Value, ArrayType]]


class Rounds(NamedTuple):
    """One call of `rs.repeat`."""

    location: int
    boundaries: list[Boundary]


class _Pattern(NamedTuple):
    loop: Loop
    carried: list[int]
    """The places in the state whose values change."""
    captured: list[Value]


def rolled(ops: Sequence[Op], calls: Sequence[Rounds], outputs: Iterable[Value]) -> list[Op]:
    """`calls` are in the order in which they ended, so inner loops are rolled first."""
    if not calls:
        return list(ops)
    roller = _Roller(ops, calls, outputs)
    for call in calls:
        roller.roll(call)
    return list(roller.between(0, len(ops)))


class _Roller:
    def __init__(self, ops: Sequence[Op], calls: Sequence[Rounds], outputs: Iterable[Value]):
        self._ops: list[Op | None] = list(ops)
        self._last_use = {value: at for at, op in enumerate(ops) for value in op.operands}
        # A round may become the first of a loop, which then takes its whole state.
        for position, state in (start for call in calls for start in call.boundaries[:-1]):
            for value, _ in state:
                self._last_use[value] = max(self._last_use.get(value, 0), position)
        self._last_use |= dict.fromkeys(outputs, len(ops))

    def between(self, first: int, end: int) -> Iterator[Op]:
        return filter(None, self._ops[first:end])

    def roll(self, call: Rounds) -> None:
        marks, end = call.boundaries, len(call.boundaries) - 1
        while end >= _FEWEST_ROUNDS:
            first, last = end, marks[end]
            pattern = self._pattern(marks[end - 1], last, call.location)
            while pattern and first and self._fits(pattern, marks[first - 1], marks[first], last):
                first -= 1
            if pattern and end - first >= _FEWEST_ROUNDS:
                self._replace(pattern, end - first, marks[first], last)
                end = first
            else:
                end -= 1

    def _pattern(self, start: Boundary, end: Boundary, location: int) -> _Pattern | None:
        ops = list(self.between(start.position, end.position))
        if not ops or len(start.state) != len(end.state):
            return None
        carried = [place for place, own in enumerate(start.state) if own != end.state[place]]
        types = tuple(start.state[place][1] for place in carried)
        if not carried or not all(own.secret for own in types):
            return None

        # Each read from outside has an operand of its own. So a loop's form does not depend on
        # which of them happen to be one value, and is the same in each round of an outer loop.
        results = [value for op in ops for value in op.results]
        states, yielded = _values(start, carried), _values(end, carried)
        inner = {*states, *results}
        reads = [*(value for op in ops for value in op.operands), *yielded]
        captured = [value for value in reads if value not in inner]
        outside = itertools.count(len(states))
        first_result = len(states) + len(captured)
        numbers = {value: n for n, value in enumerate(results, first_result)}
        numbers |= {value: n for n, value in enumerate(states)}
        fresh = itertools.count(first_result)

        def renumbered(values: Iterable[Value]) -> tuple[Value, ...]:
            return tuple(numbers[value] if value in inner else next(outside) for value in values)

        body = tuple(
            Op(op.form, renumbered(op.operands), tuple(next(fresh) for _ in op.results))
            for op in ops
        )
        return _Pattern(Loop(0, types, body, renumbered(yielded), location), carried, captured)

    def _fits(self, pattern: _Pattern, start: Boundary, end: Boundary, last: Boundary) -> bool:
        """Whether the round from `start` to `end` may begin a loop that runs until `last`."""
        loop, carried, captured = pattern
        for mark in start, end:
            if len(mark.state) != len(last.state):
                return False
            if tuple(mark.state[place][1] for place in carried) != loop.types:
                return False
        ops = list(self.between(start.position, end.position))
        if len(ops) != len(loop.body) or any(value >= start.position for value in captured):
            return False

        values, final = [*_values(start, carried), *captured], _values(last, carried)
        for op, model in zip(ops, loop.body, strict=True):
            if op.form != model.form or op.operands != tuple(values[n] for n in model.operands):
                return False
            values += op.results
            for value in op.results:
                if self._last_use.get(value, 0) >= last.position and value not in final:
                    return False
        return _values(end, carried) == tuple(values[n] for n in loop.yielded)

    def _replace(self, pattern: _Pattern, rounds: int, start: Boundary, end: Boundary) -> None:
        loop, carried, captured = pattern
        # A state may end as a value from before the loop, which keeps its own name.
        results = tuple(v if v >= start.position else _UNREAD for v in _values(end, carried))
        op = Op(loop._replace(rounds=rounds), (*_values(start, carried), *captured), results)
        self._ops[start.position : end.position] = [None] * (end.position - start.position)
        self._ops[start.position] = op


def _values(mark: Boundary, places: Iterable[int]) -> tuple[Value, ...]:
    return tuple(mark.state[place][0] for place in places)
