"""Ranges given as Series name the columns, and frames and CSV files are matched to those names."""

import numpy as np
import pytest

import ringsmith as rs
from ringsmith._cli.tables import read_table
from ringsmith._inputs import Port

pd = pytest.importorskip("pandas")

LOW, HIGH = pd.Series({"a": 100, "b": 0}), pd.Series({"b": 99, "a": 200})
FRAME = pd.DataFrame({"who": ["p", "q"], "b": [80, 1], "a": [130, 200]})


def difference(kind=rs.real, shape=(None, 2), low=LOW, high=HIGH):
    return rs.circuit(x=kind(low, high, shape=shape))(lambda x: x @ [1, -1])


@pytest.mark.parametrize("kind", [rs.real, rs.integer])
def test_frames_and_series_go_by_name(kind):
    assert difference(kind)(FRAME).tolist() == [50, 199]
    assert difference(kind)([FRAME.iloc[1], FRAME.iloc[0]]).tolist() == [199, 50]
    assert difference(kind, 2)(FRAME.iloc[0]) == 50


def test_values_without_names_go_by_position():
    for value in [[130, 80]], np.array([[130, 80]]), pd.DataFrame([[130, 80]]):
        assert difference()(value) == 50


def test_ranges_without_names_leave_frames_to_their_positions():
    assert difference(low=0, high=pd.Series([200, 200]))(FRAME[["b", "a"]])[0] == -50


def test_a_nested_circuit_matches_a_plain_frame():
    inner = rs.circuit(x=rs.real(LOW, HIGH, shape=(2, 2)), y=rs.real(0, 1))(lambda x, y: x * y)
    outer = rs.circuit(y=rs.real(0, 1))(lambda y: inner(FRAME, y))
    assert outer(1).tolist() == [[130, 80], [200, 1]]


def test_the_traced_input_has_the_names():
    text, _ = difference()._trace()
    assert 'high = dense<[[200.0, 99.0]]> : tensor<1x2xf64>, columns = ["a", "b"]}' in text


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME[["who", "a"]], "x lacks the column 'b': it has 'who', 'a'"),
        (FRAME[["a", "b", "a"]], "several columns named 'a'"),
        (FRAME.assign(b=100), r"x\[0, 1\] \(column 'b'\) is outside"),
    ],
)
def test_a_wrong_frame_is_refused(frame, message):
    with pytest.raises(rs.InputError, match=message):
        difference()(frame)


def test_a_wrong_range_is_refused():
    with pytest.raises(rs.CompileError, match="only one end .* 'b', 'c'"):
        difference(high=pd.Series({"a": 200, "c": 99}))
    with pytest.raises(rs.CompileError, match="'a' more than once"):
        difference(low=0, high=pd.Series([1, 2], ["a", "a"]))


@pytest.fixture
def read(tmp_path):
    def reader(text, selection="", shape=(None, 2), columns=("a", "b"), header=None):
        (tmp_path / "x.csv").write_text(text)
        port = Port("x", "real", shape, columns=columns)
        blocks = read_table(str(tmp_path / "x.csv"), selection, port, None, header)
        return np.concatenate(list(blocks)).ravel().tolist()

    return reader


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("b,a\n80,130\n", {}),
        (FRAME[:1].to_csv(), {}),
        ("Patients\n\nB ; A\nkg;cm\n80;130\n", {}),
        ("# b a\n80 130\n", {}),
        ("130,80\n", {}),
        ("# made by me, today\n130,80\n", {}),
        ("0,1\n130,80\n", {"header": "yes"}),
        ("b,a\n80,130\n", {"selection": "b,a"}),
        ("q,p\n80,130\n", {"selection": "p,q"}),
        ("b,a\n80,130\n", {"shape": (2,)}),
        ("x\n130\n80\n", {"shape": (2,)}),
        (FRAME.iloc[0].to_csv(), {"shape": (2,)}),
        ("name,old,new\nb,1,80\na,2,130\n", {"shape": (2,), "selection": "new"}),
        ("a,b\n130,80\n", {"shape": (None, 1, 2)}),
        ("2021,2020\n80,130\n", {"columns": ("2020", "2021"), "header": "yes"}),
    ],
)
def test_csv_files_go_by_their_names_if_they_have_any(read, text, options):
    assert read(text, **options) == [130, 80]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("c,a\n80,130\n", {}, "line 1: the header lacks 'b' of x: it has 'c', 'a'"),
        ("p,q\n80,130\n", {}, "lacks 'a', 'b'"),
        ("who,a\nme,130\n", {}, "lacks 'b'"),
        ("a,b,a\n1,2,3\n", {}, "several columns are named 'a'"),
        ("b,c\n80,130\n", {"selection": "b,c"}, "lists 'b' in the place of 'a'"),
        ("b,80\nc,130\n", {"shape": (2,)}, "no row for 'a'"),
        ("a,1\nb,2\na,3\n", {"shape": (2,)}, "line 3: several rows"),
        ("b,a\n80,130\n", {"shape": (None, 1, 2)}, "has 'a' here"),
        ("2021,2020\n80,130\n", {"columns": ("2020", "2021")}, "--header=yes"),
    ],
)
def test_a_csv_file_with_other_names_is_refused(read, text, options, message):
    with pytest.raises(rs.InputError, match=message):
        read(text, **options)
