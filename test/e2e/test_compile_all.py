"""Several circuits under one key set, against NumPy."""

import pickle

import numpy as np
import pytest

import ringsmith as rs

TOY = {"parameters": rs.Parameters(ring_degree=64), "insecure": True, "target": "cpu"}
RNG = np.random.default_rng(0)
AGES, SICK = rs.real(0, 1, shape=(None, 2)), rs.bit(shape=(None,))
VECTOR = rs.integer(0, 9, shape=8)


def check(functions, types, inputs, within, **options):
    """Each program's client in turn makes the keys, and encrypts once for all."""
    names = [own.__code__.co_varnames[: own.__code__.co_argcount] for own in functions]
    circuits = [
        rs.circuit(**{name: types[name] for name in own})(function)
        for function, own in zip(functions, names, strict=True)
    ]
    programs = pickle.loads(pickle.dumps(rs.compile_all(circuits, **(TOY | options))))
    for owner in programs:
        client = rs.Client(owner.client._manifest.text, insecure=True)
        keys = client.keygen()
        table = client.encrypt(keys.public, **inputs)
        for program, function, own in zip(programs, functions, names, strict=True):
            given = {name: inputs[name] for name in own}
            results = [
                program.client.decrypt(keys.secret, program.evaluate(keys.evaluation, table))
            ]
            if program is owner:
                results += [program.run(**given), program.simulate(**given)]
            for result in results:
                np.testing.assert_allclose(result, function(**given), rtol=0, atol=within)
    return programs


def test_one_table_serves_several_queries():
    functions = [
        lambda sick: sick.sum(),
        lambda ages: ages.mean(axis=0),
        lambda ages, sick: sick @ ages**2,
        lambda ages, w: np.tanh(ages @ w),
        lambda w: w[::-1] * w,
    ]
    types = {"ages": AGES, "sick": SICK, "w": rs.real(-1, 1, shape=2)}
    inputs = {"ages": RNG.random((70, 2)), "sick": RNG.integers(0, 2, 70), "w": RNG.random(2)}
    programs = check(functions, types, inputs, 1e-3, max_rows=1000)
    assert {program.report()["scheme"] for program in programs} == {"ckks"}


def test_exact_circuits(scheme):
    functions = [lambda a: a.sum(), lambda a, b: np.roll(a, 3) * b * b, lambda c: c ^ c[::-1]]
    inputs = {"a": RNG.integers(0, 10, 8), "b": np.full(8, 9), "c": RNG.integers(0, 2, 4)}
    check(functions, {"a": VECTOR, "b": VECTOR, "c": rs.bit(shape=4)}, inputs, 0, scheme=scheme)


def test_each_has_its_own_witnesses_and_tolerance():
    x = rs.real(-50, 50, shape=4)
    square = rs.circuit(x=x)(lambda x: {"square": rs.assume(x, -1, 1) ** 2})
    third = rs.circuit(x=x)(lambda x: {"third": x / 3})
    for tolerance in {"third": 1e-7}, [1e-2, 1e-7]:
        guarded, other = rs.compile_all([square, third], tolerance=tolerance, **TOY)
        keys = other.client.keygen()
        request = other.client.encrypt(keys.secret, x=[0, 1, 2, 30])
        result = other.client.decrypt(keys.secret, other.evaluate(keys.evaluation, request))
        np.testing.assert_allclose(result["third"], np.array([0, 1, 2, 30]) / 3, rtol=0, atol=1e-7)
        with pytest.raises(rs.DecryptionError, match="assumption 1"):
            guarded.client.decrypt(keys.secret, guarded.evaluate(keys.evaluation, request))


def test_samples():
    types = dict.fromkeys("xy", rs.real(-99, 99, shape=(None,)))
    samples, inputs = ({name: RNG.uniform(-1, 1, 100) for name in "xy"} for _ in range(2))
    check([lambda x: np.tanh(x), lambda y: np.exp(y)], types, inputs, 1e-3, samples=samples)


def test_refusals():
    first = rs.circuit(x=VECTOR)(lambda x: x)
    for circuits, options, message in [
        ([], {}, "takes a list of circuits"),
        (first, {}, "takes a list of circuits"),
        ([first, rs.circuit(x=rs.integer(0, 8, shape=8))(lambda x: x)], {}, "declares x otherwise"),
        ([first, rs.circuit(y=rs.modular(5))(lambda y: y)], {"scheme": "ckks"}, "is modular"),
        ([first], {"carry": ["x"], "rounds": 2}, "carry= needs"),
        ([first], {"tolerance": [1, 2]}, "2 values for 1 circuits"),
        ([first], {"rtol": {"z": 1}}, "no circuit returns"),
    ]:
        with pytest.raises(rs.CompileError, match=message):
            rs.compile_all(circuits, **options)
