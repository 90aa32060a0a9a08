"""Whole graphs against onnxruntime: declarations, free rows, old opsets, and nodes in messages."""

import pickle

import numpy as np
import pytest

import ringsmith as rs

UNIT = rs.real(-1, 1)


def uniform(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape)


def test_several_inputs_and_outputs(model):
    proto = model(
        "(float[2] a, int64[2] b) => (float[2] s, int64[2] d) { s = Neg(a) d = Mul(b, b) }"
    )
    proto.graph.input[0].name = proto.graph.node[0].input[0] = "input.1"
    circuit = pickle.loads(pickle.dumps(rs.from_onnx(proto, input_1=UNIT, b=rs.integer(0, 9))))
    results = circuit.compile().run(b=[3, 9], input_1=[0.5, -1])
    assert results["d"].tolist() == [9, 81] and np.abs(results["s"] - [-0.5, 1]).max() <= 1e-3
    for inputs, message in [
        ({"a": UNIT, "b": rs.bit()}, "inputs of model are 'input_1', 'b'; declare each once"),
        ({"input_1": UNIT, "b": UNIT}, "b is real, but the model takes integers"),
        ({"input_1": rs.real(0, 1, shape=3), "b": rs.bit()}, r"\(3,\), but the model takes \(2,\)"),
        ({"input_1": (0, 1), "b": rs.bit()}, "needs a type such as rs.real"),
    ]:
        with pytest.raises(rs.CompileError, match=message):
            rs.from_onnx(proto, **inputs)


def test_whole_pixels_are_divided_as_reals(model):
    proto = model("(float[N, W] x) => (float[N, W] y) { y = Div(x, c) }", c=2.0)
    assert rs.from_onnx(proto, pixels=rs.integer(0, 255, shape=(1, 1)))([[3]]) == 1.5
    with pytest.raises(rs.CompileError, match="pixels needs its shape declared"):
        rs.from_onnx(proto, pixels=rs.integer(0, 255))


def test_a_cast_that_would_wrap_is_an_error(model):
    proto = model("(int64[1] x) => (int8[1] y) { y = Cast <to = 3> (x) }")
    circuit = rs.from_onnx(proto, x=rs.integer(0, 200))
    assert circuit([127]) == 127
    with pytest.raises(rs.AssumptionError, match="node '/n0'"):
        circuit([128])


def test_another_circuit_may_call_a_model(model):
    inner = rs.from_onnx(model("(float[N, 2] x) => (float[N, 2] y) { y = Mul(x, x) }"), x=UNIT)
    outer = rs.circuit(x=rs.real(0, 4, shape=(3, 2)))(lambda x: inner(x / 4).sum())
    assert abs(outer.compile().run(x=np.full((3, 2), 2)) - 1.5) <= 1e-3


# The ways in which exporters carry the size of a batch to a Reshape.
SHAPE_OF_ROWS = {
    "gathered": "n = Gather(s, zero) u = Unsqueeze(n, first) t = Concat <axis = 0> (u, rest)",
    "sliced": "u = Slice(s, first, one) c = Cast <to = 7> (u) t = Concat <axis = 0> (c, rest)",
    "computed": """u = Shape <end = 1> (x)  a, b, c = Split <num_outputs = 3> (s)  p = Mul(b, c)
        t = Concat <axis = 0> (u, p)""",
    "copied": "t = Concat <axis = 0> (first, rest)",
}
SMALL = {"zero": 0, "first": [0], "one": [1], "rest": [-1]}


@pytest.mark.parametrize("way", SHAPE_OF_ROWS)
def test_shapes_are_folded_around_free_rows(model, reference, way):
    body = f"s = Shape(x) {SHAPE_OF_ROWS[way]} y = Reshape(x, t)"
    proto, x = (
        model(f"(float[N, 2, 3] x) => (float[N, 6] y) {{ {body} }}", **SMALL),
        uniform(4, 2, 3),
    )
    program = rs.from_onnx(proto, x=UNIT).compile()
    np.testing.assert_allclose(program.simulate(x=x), *reference(proto, x), atol=1e-6)


def test_constants_may_take_the_number_of_rows(model, reference):
    text = """(float[N, 2] x) => (float[N, 4] y) {
        n = Shape <end = 1> (x)  s = Concat <axis = 0> (n, one)
        zeros = ConstantOfShape(s)  tokens = Expand(token, s)
        y = Concat <axis = 1> (tokens, x, zeros) }"""
    proto, x = model(text, token=[[0.5]], **SMALL), uniform(3, 2)
    found = rs.from_onnx(proto, x=UNIT).compile().run(x=x)
    np.testing.assert_allclose(found, *reference(proto, x), rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("s = Shape(x) t = Mul(s, s) y = Tile(x, t)", "give the first axis a fixed extent"),
        ("y = Slice(x, first, one)", "their axis is declared None"),
        ("t = Concat <axis = 0> (one, rest) y = Reshape(x, t)", "their axis is declared None"),
    ],
)
def test_what_needs_the_number_of_rows(model, body, message):
    proto = model(f"(float[N, 2] x) => (float[?, ?] y) {{ {body} }}", **SMALL)
    with pytest.raises(rs.CompileError, match=f"(?s)^model, node '/n.*{message}"):
        rs.from_onnx(proto, x=UNIT).compile()


def test_a_model_for_one_row_takes_any_number(model, reference):
    text = "(float[1, 2, 3] x) => (float[1, ?] y) {{ {} }}"
    proto = model(text.format("f = Reshape(x, flat) y = Mul(f, f)"), flat=[1, -1])
    x, rows = uniform(4, 2, 3), rs.real(-1, 1, shape=(None, 2, 3))
    expected = np.concatenate([reference(proto, row[None])[0] for row in x])
    np.testing.assert_allclose(rs.from_onnx(proto, x=rows)(x), expected, atol=1e-6)
    # In the model, each of these means only the one row.
    for body in "y = ReduceSum(x)", "s = Squeeze(x) y = ReduceSum(s, one)":
        with pytest.raises(rs.CompileError):
            rs.from_onnx(model(text.format(body), **SMALL), x=rows)(x)


OLD_FORMS = [
    (8, "y = Slice <starts = [1, -3], ends = [99, -1], axes = [1, 3]> (x)"),
    (8, "y = BatchNormalization <spatial = 0> (x, plane, plane, plane, plane)"),
    (9, "y = Pad <pads = [0, 0, 1, -1, 0, 1, 0, 2], value = 0.5> (x)"),
    (9, 'y = Pad <pads = [0, 0, 1, -1, 0, 0, 0, 2], mode = "reflect"> (x)'),
    (10, "y = Clip <min = -0.25> (x)"),
    (10, "y, mask = Dropout <ratio = 0.5> (x)"),
    (11, "y = Softmax(x)"),
    (11, "y = LogSoftmax <axis = 2> (x)"),
    (11, "a, y = Split <axis = 3, split = [1, 4]> (x)"),
    (11, "u = Unsqueeze <axes = [1, -1]> (x) y = Squeeze <axes = [1]> (u)"),
    (12, "y = ReduceSum <axes = [1, -1], keepdims = 0> (x)"),
    (13, "y = Slice(x, far, farther, last, last)"),
    (18, "y = GroupNormalization <num_groups = 2> (x, pair, pair)"),
    (18, "s = Softmax(x) a = ArgMax <axis = -1> (s) y = Cast <to = 1> (a)"),
    (18, "s = Softmax(x) a = ArgMax <axis = 1> (s) y = Cast <to = 1> (a)"),
]


@pytest.mark.parametrize(("opset", "body"), OLD_FORMS)
def test_forms_that_the_node_tests_lack(model, reference, opset, body):
    constants = {"plane": uniform(4, 3, 5) + 2, "pair": [0.5, 2], "last": [-1]}
    constants |= {"far": [-99], "farther": [-(2**40)]}
    text = f"(float[N, 4, 3, 5] x) => (float[?] y) {{ {body} }}"
    proto, x = model(text, opset, **constants), uniform(2, 4, 3, 5)
    np.testing.assert_allclose(rs.from_onnx(proto, x=UNIT)(x), *reference(proto, x), atol=1e-5)


@pytest.mark.parametrize("seed", range(60))
def test_random_windows(model, reference, seed):
    rng = np.random.default_rng(seed)
    operator = ("Conv", "ConvTranspose", "MaxPool", "AveragePool")[seed % 4]
    rank, group = int(rng.integers(1, 4)), int(rng.choice([1, 2, 4]))
    kernel = rng.integers(1, 4, rank)
    attributes = {"kernel_shape": kernel, "strides": rng.integers(1, 4, rank)}
    attributes["pads"] = rng.integers(0, np.tile(kernel, 2))
    if operator != "AveragePool":
        attributes["dilations"] = rng.integers(1, 3, rank)
    flags = {"MaxPool": ["ceil_mode"], "AveragePool": ["ceil_mode", "count_include_pad"]}
    attributes |= {flag: rng.integers(2) for flag in flags.get(operator, [])}
    if operator not in flags:
        attributes["group"] = np.array(group)
    listed = ", ".join(f"{name} = {value.tolist()}" for name, value in attributes.items())
    x = uniform(3, 4, *rng.integers(5, 9, rank).tolist())
    text = f"""(float[N, {str(x.shape[1:])[1:-1]}] x) => (float[?] y) {{
        y = {operator} <{listed}> ({"x" if operator in flags else "x, w, b"}) }}"""
    proto = model(text, 19, w=uniform(4, 4 // group, *kernel.tolist()), b=uniform(4))
    np.testing.assert_allclose(rs.from_onnx(proto, x=UNIT)(x), *reference(proto, x), atol=1e-5)


@pytest.mark.parametrize(("last", "depth"), [("Identity(n)", 1), ("Add(n, c)", None)])
def test_a_normalization_joins_its_convolution_unless_that_has_another_use(
    model, reference, toy, last, depth
):
    text = f"""(float[1, 2, 4, 4] x) => (float[1, 3, 4, 4] y) {{
        c = Conv <pads = [1, 1, 1, 1]> (x, w, b)
        n = BatchNormalization <epsilon = 0.1> (c, s, b, s, v)
        y = {last} }}"""
    weights = {"w": uniform(3, 2, 3, 3), "b": uniform(3), "s": [2, -1, 0.5], "v": [0.1, 4, 1]}
    proto, x = model(text, **weights), uniform(1, 2, 4, 4)
    program = rs.from_onnx(proto, x=UNIT).compile(**toy)
    np.testing.assert_allclose(program.run(x=x), *reference(proto, x), rtol=0, atol=1e-3)
    assert depth in (None, program.report()["depth"])


def test_errors_name_nodes(model):
    text = "(float[N, 3] x) => (float[N, ?] y) {{ a = Mul(x, x) y = {} }}"
    for node, message in [
        ("MatMul(a, w)", r"node '/n1' \(MatMul\): error: the shapes .* do not match"),
        ("Transpose <perm = [0, 5]> (a)", r"node '/n1' \(Transpose\): error: "),
        ("Log(a)", r"node '/n1' \(Log\): error: "),
    ]:
        with pytest.raises(rs.CompileError, match=f"^model, {message}"):
            rs.from_onnx(model(text.format(node), w=np.eye(2)), x=UNIT).compile()


def test_a_calibrated_range_names_its_node_whatever_that_is_called(model):
    proto = model("(float[N, 1] x) => (float[N, 1] y) { a = Add(x, x) y = Tanh(a) }")
    proto.graph.node[1].name = '/a/"b\\\n\x1bé'
    circuit = rs.from_onnx(proto, x=rs.real(-50, 50))
    program = circuit.compile(samples={"x": uniform(50, 1)})
    with pytest.raises(rs.AssumptionError) as error:
        program.simulate(x=[[40]])
    assert """model, node '/a/"b\\??é' (Tanh)""" in str(error.value)
