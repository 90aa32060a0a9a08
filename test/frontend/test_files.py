"""Users' files give the clean file's numbers, or a message with the cause and the place."""

import argparse

import numpy as np
import pytest

import ringsmith as rs
from ringsmith._cli.reading import read_inputs
from ringsmith._inputs import Port

TABLE = [[1.5, -2.0], [3.0, 4.25], [0.0, 1000.0]]


def read(source, kind="real", shape=(None, 2), decimal=None, header=None):
    arguments = argparse.Namespace(inputs=[f"x={source}"], decimal=decimal, header=header)
    blocks = [block["x"] for block in read_inputs(arguments, [Port("x", kind, shape)], 2)]
    return (np.concatenate(blocks) if len(blocks) > 1 else blocks[0]).tolist()


@pytest.fixture
def read_text(tmp_path):
    def reader(text, selection="", **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read(f"{path}{selection}", **options)

    return reader


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2\n3,4.25\n0,1000",
        "a,b\n1.5,-2\n3,4.25\n0,1e3\n",
        "\ufeff1.5,-2\r\n3,4.25\r\n0,1000\r\n",
        "a;b\n1,5;-2\n3;4,25\n0;1000\n",
        "1,5;−2\n3;4,25\n0;1000\n",
        "sep=;\na;b\n1.5;-2\n3;4.25\n0;1000\n",
        "a\tb\n1.5\t-2\n3\t4.25\n0\t1000\n",
        "# a b\n1.5 -2\n3   4.25\n0 1000\n",
        '"a","b"\n"1,5", "-2"\n"3","4,25"\n"0","1000"\n',
        "Results, 2024\n\na,b,\n1.5,-2,\n,,\n \n3,4.25,\n0,1000,\n\n",
        ",a,b\n,1.5,-2\n,3,4.25\n,0,1000\n",
    ],
)
def test_csv_as_people_save_it(read_text, text):
    assert read_text(text) == TABLE


def test_columns_are_picked_by_their_headers(read_text):
    text = 'People\nName,B , a\n"Ng, Jo",-2,1.5\nAl,4.25,3\n"Two\nlines",1000,0\n'
    assert read_text(text, ":a,b") == TABLE


@pytest.mark.parametrize(
    ("text", "selection", "message"),
    [
        ("1,\n3,4\n", "", "line 2: this row has more cells"),
        ("1,2\n3,\n", "", "line 2, column 2: the value is missing"),
        ("NA,NA\n3,4\n", "", "line 1, column 1: the value is missing"),
        ("#DIV/0!,2\n3,4\n", "", "line 1, column 1: the value is missing"),
        ('a\n""\n3\n', "", "line 2, column 1: the value is missing"),
        ("a\nabout 5\n3\n", "", "line 2, column 1: this is not a plain number"),
        ("1,two\n3,4\n", "", "line 1, column 2: this is not a plain number"),
        ("a,b\n1,x\n3,4\n", "", "line 2, column 2: this is not a plain number"),
        ("a;b\n1,234;5\n", "", "line 2, column 1: the ',' here may mark decimals or thousands"),
        ("a;b\n1.234;5\n", "", "line 2, column 1: the '.' here may mark decimals or thousands"),
        ('1.5,"1,234"\n', "", "line 1, column 2: the decimal mark is '.'"),
        ("0,1\n0.5,0.25\n", "", "line 1: this row may number the columns"),
        ("a,b\n1,5,2,5\n", ":a,b", "line 2: this row has more cells"),
        ("a,b\n1,2\n", ":a,c", "its header has a, b"),
        ("a,a,b\n1,2,3\n", ":a,b", "several columns are named 'a'"),
        ("n,a,b\nx,1,2\nTotal,1,2\n", ":a,b", "line 3, column 1: this row looks like a total"),
        ('a,b,n\n1,2,"x\n3,4,y\n', ":a,b", "line 2: a quote opens here"),
        ("1,2,3\n", "", "has 3 columns, but x is declared"),
        ("a,b\n", "", "no rows of numbers"),
        ("1,2\n".encode("utf-16"), "", "not UTF-8"),
    ],
)
def test_a_doubtful_csv_is_refused(read_text, text, selection, message):
    with pytest.raises(rs.InputError, match=message):
        read_text(text, selection)


def test_options_settle_doubts(read_text):
    assert read_text("1,234;5\n", decimal="comma") == [[1.234, 5]]
    assert read_text("0,1\n0.5,2\n", header="yes") == [[0.5, 2]]
    assert read_text("0,1\n0.5,2\n", header="no") == [[0, 1], [0.5, 2]]


def test_csv_takes_the_declared_shape_and_type(read_text):
    assert read_text("1,2,3\n", shape=(3,)) == read_text("1\n2\n3\n", shape=(3,)) == [1, 2, 3]
    assert read_text("7\n", shape=()) == 7
    assert read_text("1,2,3,4\n", shape=(None, 2, 2)) == [[[1, 2], [3, 4]]]
    assert read_text(f"{2**62 + 1},2.0\n", kind="integer") == [[2**62 + 1, 2]]
    assert read_text("(1+2j),3\n", kind="complex") == [[1 + 2j, 3]]


@pytest.mark.parametrize("order", ["C", "F"])
def test_numpy_files(tmp_path, order):
    table = np.array(TABLE, ">f4", order=order)
    np.save(tmp_path / "a.npy", table)
    np.savez_compressed(tmp_path / "b.npz", x=table, y=-table)
    assert read(tmp_path / "a.npy") == read(tmp_path / "b.npz") == TABLE
    assert read(f"{tmp_path}/b.npz:y") == (-table).tolist()


def test_a_damaged_or_pickled_numpy_file_is_refused(tmp_path):
    np.save(path := tmp_path / "a.npy", TABLE)
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(rs.FormatError):
            read(path)
    np.save(path, np.array(TABLE, object))
    with pytest.raises(rs.FormatError, match="not numbers"):
        read(path)
