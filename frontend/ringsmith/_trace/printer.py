"""Writes traced ops as lines of MLIR, and names their values."""

import itertools
from collections.abc import Iterable, Iterator

from .loops import Form, Loop, Op, Value
from .spelling import tensor_type

Names = dict[Value, str]


class Printer:
    def __init__(self) -> None:
        self._fresh = (f"%{number}" for number in itertools.count())

    def lines(self, ops: Iterable[Op], names: Names, indent: str) -> Iterator[str]:
        """Adds the results to `names`."""
        for form, operands, results in ops:
            name, given = next(self._fresh), [names[value] for value in operands]
            if isinstance(form, Form):
                names[results[0]] = name
                text = f"{form.before}{', '.join(given)}{form.after}"
                yield f"{indent}{name} = {text} loc(#at{form.location})"
            elif len(results) == 1:
                names[results[0]] = name
                yield from self._loop(form, name, given, indent)
            else:
                names |= {value: f"{name}#{index}" for index, value in enumerate(results)}
                yield from self._loop(form, f"{name}:{len(results)}", given, indent)

    def _loop(self, loop: Loop, results: str, operands: list[str], indent: str) -> Iterator[str]:
        count, at = len(loop.types), f"loc(#at{loop.location})"
        types = ", ".join(map(tensor_type, loop.types))
        states = [next(self._fresh) for _ in loop.types]
        arguments = (f"{x}: {tensor_type(t)} {at}" for x, t in zip(states, loop.types, strict=True))
        names = dict(enumerate([*states, *operands[count:]]))
        yield (
            f"{indent}{results} = rs.repeat {loop.rounds} times from {', '.join(operands[:count])}"
            f" : ({types}) -> ({types}) {{"
        )
        yield f"{indent}^bb0({', '.join(arguments)}):"
        yield from self.lines(loop.body, names, indent + "  ")
        yield f"{indent}  rs.yield {', '.join(names[n] for n in loop.yielded)} : {types} {at}"
        yield f"{indent}}} {at}"
