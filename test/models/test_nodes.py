"""The `onnx` package's own node tests, for every operator that we have.

Each runs on constants, as folding does, and then as a circuit, whose inputs are traced.
"""

import collections
import copy
import functools
import re
import warnings
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.backend.test.case.node import collect_testcases

import ringsmith as rs
from ringsmith._models.binding import keyword_of
from ringsmith._models.operators import OPERATORS
from ringsmith._models.reading import read

MANUAL = Path(__file__).parents[2] / "docs" / "models.md"
# Their results are those of one generator of random numbers.
RANDOM = {f"test_training_dropout{kind}" for kind in ("", "_mask", "_default", "_default_mask")}
# Of these, a circuit takes only the first input. The others are options.
WITH_OPTIONS = {"Dropout", "Pad", "Pow"}
# What a circuit refuses to do to traced values, by the operators that ask for it.
REFUSED = {
    **dict.fromkeys(("Ceil", "Floor", "Round"), "takes integers"),
    **dict.fromkeys(("ConstantOfShape", "Range"), "must be constant"),
    "Mod": "np.fmod is not supported|takes a traced integer",
}
# It raises 0 to a positive power and others to negative ones, so its range holds a pole.
WITH_POLE = "test_pow"


@functools.cache
def cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        every = collect_testcases()
    found = collections.defaultdict(list)
    for case in every:
        operators = {node.op_type for node in case.model.graph.node}
        # An expanded case tests the definition of its operator in terms of others.
        if "_expanded" not in case.name and len(operators) == 1 and operators <= OPERATORS.keys():
            found[operators.pop()].append(case)
    return found


def arrays(values):
    is_proto = onnx.TensorProto.__instancecheck__
    return [onnx.numpy_helper.to_array(x) if is_proto(x) else np.asarray(x) for x in values]


def check(case, found, expected, atol=0):
    for own, right in zip(found, expected, strict=True):
        assert own.shape == right.shape, case.name
        if right.dtype.kind in "OUbiu":
            np.testing.assert_array_equal(own, right, case.name)
        else:
            # We compute in 64 bits. ONNX's own runner allows bfloat16 two of its last places.
            rtol = 2**-6 if right.dtype.name == "bfloat16" else case.rtol
            own, right = own.astype(right.dtype).astype(float), right.astype(float)
            np.testing.assert_allclose(own, right, rtol, case.atol or atol, err_msg=case.name)


def test_on_constants():
    passed = 0
    for case in (case for own in cases().values() for case in own):
        graph = read(case.model)
        ((inputs, outputs),) = case.data_sets
        given = dict(zip(graph.inputs, arrays(inputs), strict=True))
        if case.name in RANDOM:
            with pytest.raises(rs.CompileError, match="export the model for inference"):
                graph.run(given)
        else:
            check(case, graph.run(given).values(), arrays(outputs))
            passed += 1
    claim = re.search(r"`onnx` ([\d.]+) has .*? ([\d,]+) pass", MANUAL.read_text(), re.S)
    if onnx.__version__ == claim[1]:
        assert f"{passed:,}" == claim[2]


def as_circuit(case, operator):
    """The circuit and its inputs; or None if no circuit could take them, as with NaN or strings."""
    model, ((inputs, outputs),) = copy.deepcopy(case.model), case.data_sets
    if not inputs or not all(own.type.HasField("tensor_type") for own in model.graph.input):
        return None
    inputs = arrays(inputs)
    usual = [x for x in (*inputs, *arrays(outputs)) if x.dtype.kind in "biuf" and x.size]
    if len(usual) < len(inputs) + len(outputs) or not all(np.isfinite(x).all() for x in usual):
        return None
    types, values = {}, {}
    for number, (own, x) in enumerate(zip(model.graph.input, inputs, strict=True)):
        if number and (x.dtype.kind in "iu" or operator in WITH_OPTIONS):
            model.graph.initializer.append(onnx.numpy_helper.from_array(x, own.name))
            continue
        kind = rs.real if x.dtype.kind == "f" else rs.integer
        ranged = functools.partial(kind, x.min().item(), x.max().item())
        name = keyword_of(own.name)
        types[name], values[name] = (rs.bit if x.dtype == bool else ranged)(shape=x.shape), x
    return rs.from_onnx(model, **types), values


def listed(results):
    return list(results.values()) if isinstance(results, dict) else [results]


def test_on_traced_values():
    passed = 0
    for operator, own in cases().items():
        for case in own:
            try:
                if case.name not in {*RANDOM, WITH_POLE} and (made := as_circuit(case, operator)):
                    circuit, values = made
                    # A circuit's errors are absolute, so it need not hold all the digits of 1e-20.
                    check(case, listed(circuit(**values)), arrays(case.data_sets[0][1]), 1e-14)
                    passed += 1
            except rs.CompileError as error:
                if not re.search(REFUSED.get(operator, "^$"), str(error)):
                    raise
    assert passed > 600


def test_the_manual_lists_every_operator():
    section = MANUAL.read_text().partition("## Operators")[2].partition("\n\n`onnx`")[0]
    rows = [line for line in section.splitlines() if line.startswith("|")]
    assert set(re.findall(r"`(\w+)`", "\n".join(rows))) == OPERATORS.keys()
