"""Opening a model: damage, external data, opsets, and operators that we lack."""

import subprocess
import sys

import numpy as np
import onnx
import pytest

import ringsmith as rs

UNIT = rs.real(-1, 1)
WEIGHTS = np.arange(6.0).reshape(3, 2)


@pytest.fixture
def linear(model):
    return model("(float[N, 3] x) => (float[N, 2] y) { y = MatMul(x, w) }", w=WEIGHTS)


def test_a_path_bytes_or_a_proto(linear, tmp_path):
    onnx.save(linear, path := tmp_path / "linear.onnx")
    for source in path, str(path), path.read_bytes(), linear:
        assert (rs.from_onnx(source, x=UNIT)(np.eye(3)) == WEIGHTS).all()
    with pytest.raises(rs.ResourceError, match="cannot read .*absent.onnx"):
        rs.from_onnx(tmp_path / "absent.onnx", x=UNIT)
    with pytest.raises(rs.CompileError, match="a model is a path, bytes or an onnx.ModelProto"):
        rs.from_onnx(WEIGHTS, x=UNIT)


def test_a_file_that_is_cut_short_or_foreign(linear):
    whole = linear.SerializeToString()
    ends = range(whole.index(b"MatMul") + 80)
    for data in [*(whole[:end] for end in ends), b"version https://git-lfs", bytes(100)]:
        with pytest.raises(rs.FormatError, match="is damaged, or is no ONNX model"):
            rs.from_onnx(data, x=UNIT)


def test_any_changed_byte_gives_a_circuit_or_an_error_of_ours(model):
    whole = model(
        """(float[N, 1, 4, 4] x) => (float[N, 8] y) {
          c = Conv <pads = [1, 1, 1, 1], strides = [1, 1]> (x, w)
          b = BatchNormalization(c, s, s, s, s)
          p = AveragePool <kernel_shape = [2, 2], strides = [2, 2]> (b)
          y = Reshape(p, shape)
        }""",
        w=np.ones((2, 1, 3, 3)),
        s=np.ones(2),
        shape=[-1, 8],
    ).SerializeToString()
    refused = 0
    for place in range(len(whole)):
        for mask in 0x01, 0x08, 0x80:
            data = whole[:place] + bytes([whole[place] ^ mask]) + whole[place + 1 :]
            try:
                rs.from_onnx(data, x=rs.real(0, 1, shape=(1, 1, 4, 4)))._trace()
            except rs.Error:
                refused += 1
    assert refused > len(whole)


@pytest.mark.parametrize(
    "body",
    [
        "y = Neg(later) later = Neg(x)",
        "y = Neg(x) y = Neg(x)",
        "z = Neg(x)",
        "y = Neg(x, x)",
        "y = Neg <axis = 1> (x)",
        "y = other.Neg(x)",
    ],
)
def test_a_graph_that_makes_no_sense(model, body):
    with pytest.raises(rs.FormatError, match="is damaged"):
        rs.from_onnx(model(f"(float[2] x) => (float[2] y) {{ {body} }}"), x=UNIT)


@pytest.fixture
def external(linear, tmp_path):
    """Saves the model in a folder of its own, with its weights said to be at some place."""
    (folder := tmp_path / "folder").mkdir()
    for place in folder, tmp_path:
        (place / "weights").write_bytes(WEIGHTS.astype("<f4").tobytes())

    def save(location, **more):
        onnx.external_data_helper.set_external_data(linear.graph.initializer[0], location, **more)
        linear.graph.initializer[0].ClearField("raw_data")
        (folder / "linear.onnx").write_bytes(linear.SerializeToString())
        return folder / "linear.onnx"

    return save


def test_external_data(external):
    path = external("weights")
    assert (rs.from_onnx(path, x=UNIT)(np.eye(3)) == WEIGHTS).all()
    with pytest.raises(rs.FormatError, match="keeps data in the file 'weights', so give its path"):
        rs.from_onnx(path.read_bytes(), x=UNIT)


@pytest.mark.parametrize("place", ["../weights", "{}/weights", "link", "above/weights"])
def test_external_data_may_not_lead_outside_the_folder(external, tmp_path, place):
    (tmp_path / "folder" / "link").symlink_to(tmp_path / "weights")
    (tmp_path / "folder" / "above").symlink_to(tmp_path)
    with pytest.raises(rs.FormatError, match="must lie in its folder"):
        rs.from_onnx(external(place.format(tmp_path)), x=UNIT)


@pytest.mark.parametrize(
    ("place", "more"), [("absent", {}), ("weights", {"offset": 8}), ("weights", {"length": 2**40})]
)
def test_external_data_that_is_not_there(external, place, more):
    with pytest.raises(rs.FormatError):
        rs.from_onnx(external(place, **more), x=UNIT)


def test_all_the_operators_that_we_lack_are_listed(model):
    proto = model(
        """(float[2, 2] x) => (float[] y) {
          a = Det(x)  b = Fancy(a)  c = acme.Neg(b)  y = RandomNormalLike(c)  unused = NonZero(x)
        }"""
    )
    proto.graph.node[3].name = ""
    with pytest.raises(rs.CompileError) as error:
        rs.from_onnx(proto, x=UNIT)
    assert str(error.value).splitlines()[:-1] == [
        "model: error: Ringsmith lacks the operator of 4 nodes",
        "note: model, node '/n0' (Det)",
        "note: model, node '/n1' (Fancy)",
        "note: model, node '/n2' (acme.Neg)",
        "note: model, node 3 (RandomNormalLike)",
    ]


@pytest.mark.parametrize("opset", [6, 99])
def test_an_opset_that_we_have_not_read(model, opset):
    with pytest.raises(rs.CompileError, match=f"has opset {opset} of ONNX, and Ringsmith reads 8"):
        rs.from_onnx(model("(float[2] x) => (float[2] y) { y = Add(x, x) }", opset), x=UNIT)


def test_a_models_own_functions_are_inlined(model):
    text = """(float[2] x) => (float[2] y) { y = acme.Twice(x) }
      <domain: "acme", opset_import: ["": 18]> Twice (a) => (b) { b = Add(a, a) }"""
    assert rs.from_onnx(model(text), x=UNIT)([0.25, -1]).tolist() == [0.5, -2]
    with pytest.raises(rs.FormatError):
        rs.from_onnx(
            model(text.replace("Add(a, a)", "acme.Twice(a)").replace("18", '18, "acme": 1')), x=UNIT
        )


@pytest.mark.parametrize(
    "node",
    ["ConstantOfShape(big)", "Tile(one, big)", "Expand(one, big)", "Pad(one, pads)"],
)
def test_a_huge_constant_is_refused_before_it_is_made(model, node):
    text = f"(float[1] x) => (float[?, ?] y) {{ c = {node} y = Add(x, c) }}"
    proto = model(text, big=[2**20, 2**20], pads=[2**20] * 4, one=[[1.0]])
    with pytest.raises(rs.CompileError, match="node '/n0' .*134,217,728"):
        rs.from_onnx(proto, x=UNIT)


def test_the_extras_are_optional():
    script = """if True:
        import sys
        sys.modules.update(onnx=None, sklearn=None, skl2onnx=None, torch=None)
        import ringsmith as rs, ringsmith._cli
        for importer in rs.from_onnx, rs.from_sklearn, rs.from_torch:
            try:
                importer("model.onnx", x=rs.real(0, 1))
            except rs.ResourceError as error:
                print(str(error).split()[-1])
    """
    printed = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert printed == [f"'ringsmith[{extra}]'" for extra in ("onnx", "sklearn", "torch")]
