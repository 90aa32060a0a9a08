"""Runs a traced module on vectors with NumPy, loops and all. It shares nothing with the tracer."""

import ast
import re

import numpy as np

_VALUE = r"%[\w#]+"
_ARITHMETIC = {"add": np.add, "sub": np.subtract, "mul": np.multiply}


def loops_in(text):
    """The counts of the loops, in the order of the text."""
    return [int(count) for count in re.findall(r"rs\.repeat (\d+) times", text)]


def interpret(text, **inputs):
    lines = [line.strip() for line in text.splitlines() if line.startswith("  ")]
    values = {f'"{name}"': np.asarray(value) for name, value in inputs.items()}
    outputs = [line for line in lines if line.startswith("fhe.output")]
    _run(lines[: -len(outputs)], values)
    return [values[re.search(_VALUE, line)[0]] for line in outputs]


def _run(lines, values):
    lines = iter(lines)
    for line in lines:
        if line.startswith("rs.yield"):
            return [values[name] for name in re.findall(_VALUE, line)]
        name, *operands = re.findall(_VALUE, line)
        assert name not in values, f"{name} is defined twice"
        given = [values[operand] for operand in operands]
        if counts := loops_in(line):
            states, body = re.findall(_VALUE, next(lines)), _region(lines)
            for _ in range(counts[0]):
                given = _run(body, values | dict(zip(states, given, strict=True)))
            values |= {f"{name}#{k}": x for k, x in enumerate(given)} | {name: given[0]}
        else:
            values[name] = _compute(line, given, values)
    return None


def _region(lines):
    body, depth = [], 1
    for line in lines:
        depth += line.endswith("{") - line.startswith("}")
        if not depth:
            break
        body.append(line)
    return body


def _compute(line, given, values):
    op = re.search(r"= fhe\.(\w+)", line)[1]
    shape = [int(extent) for extent in re.findall(r"(\d+)x", line.rpartition("->")[2])]
    if op == "input":
        return values[re.search(r'".*?"', line)[0]]
    if op == "constant":
        return np.array(ast.literal_eval(re.search(r"dense<(.*?)>", line)[1]))
    if op == "sum":
        axes = ast.literal_eval(re.search(r"axes = array<i64: (.*?)>", line)[1] + ",")
        return given[0].sum(axes)
    if op == "gather":
        assert not re.search(r"carried = array<i64:[^>]* \d", line), "no axis may be carried"
        indices = ast.literal_eval(re.search(r"indices = array<i64: (.*?)>", line)[1] + ",")
        return np.concatenate([*map(np.ravel, given), [0]])[list(indices)].reshape(shape)
    return _ARITHMETIC[op](*given)
