"""Users' files give the clean file's numbers, or a message with the cause and the place."""

import argparse

import numpy as np
import pytest

import ringsmith as rs
from ringsmith._cli.reading import read_inputs
from ringsmith._inputs import Port

TABLE = [[1.5, -2.0], [3.0, 4.25], [0.0, 1000.0]]

pytestmark = pytest.mark.filterwarnings("error")


def read(source, kind="real", shape=(None, 2), decimal=None, header=None):
    port, options = Port("x", kind, shape), argparse.Namespace(decimal=decimal, header=header)
    blocks = [block["x"] for block in read_inputs([f"x={source}"], [port], 2, options)]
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
        "Results, 2024\n,,\na,b,\n1.5,-2,\n\n \n3,4.25,\n0,1000,\n,,\n\n,,\n# end\n",
        "１．５,－２\n3,4.25\n0,1000\n",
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
        ("1\n3,4\n", "", "line 2: this row has more cells"),
        ("a,b\n1,2,\n1,5,2\n", "", "line 3: this row has more cells"),
        ("1,\n3,4\n", "", "line 1, column 2: the value is missing"),
        ("a,b\n30,\n3,4\n", "", "line 2, column 2: the value is missing"),
        ("a,b\n30,\n3,4\n", ":a,b", "line 2, column 2: the value is missing"),
        ("a,b\n30\n3,4\n", "", "line 2, column 2: the value is missing"),
        ("a,b\n30,\n", "", "line 2, column 2: the value is missing"),
        ("a;b\n;30\n;40\n", "", "line 2, column 1: the value is missing"),
        ("a,b\nNA,NA\n3,4\n", ":a,b", "line 2, column 1: the value is missing"),
        ("n,a,b\nAl,-,-\nBo,3,4\n", ":a,b", "line 2, column 2: this is not a plain number"),
        ("n,a,b\nAl,low,high\nBo,3,4\n", ":a,b", "line 2, column 2: this is not a plain number"),
        ("a,b\n5 kg,2 m\n3,4\n", ":a,b", "line 2, column 1: this is not a plain number"),
        ("a,b\n1,2\nkg,m\n3,4\n", "", "line 3, column 1: this is not a plain number"),
        ("a;b\n1,200.5;1.200,5\n", "", "line 2, column 2: the decimal mark is '.'"),
        ("a;b\n1,200.5;12,00.5\n", "", "line 2, column 2: .* one kind of mark"),
        ("a;b\n1,5;01.02.2024\n", "", "line 2, column 2: the decimal mark is ','"),
        ("1 200,5\n3 400,5\n", "", "line 1, column 1: this is not a plain number"),
        ('a,b,n\n1,2,"x\n3,4,y"\n5,6,z\n', ":a,b", "line 2: a quote opens here, and runs"),
        ('n,a,b\n"x,1,2\n"y",3,4\n', ":a,b", "line 2: a quote opens here, and runs"),
        ('a,b,"n\n1,2,y"\n5,6,z\n', ":a,b", "line 1: a quote opens here, and runs"),
        pytest.param("1," + "2" * 200_000, "", "cannot be read as CSV", id="endless cell"),
        ("1,2\n3,\n", "", "line 2, column 2: the value is missing"),
        ("NA,NA\n3,4\n", "", "line 1, column 1: the value is missing"),
        ("#DIV/0!,2\n3,4\n", "", "line 1, column 1: the value is missing"),
        ('a\n""\n3\n', "", "line 2, column 1: the value is missing"),
        ("a\nabout 5\n3\n", "", "line 2, column 1: this is not a plain number"),
        ("a\nthirty\n3\n", ":a", "line 2, column 1: this is not a plain number"),
        ('a\n"\n3\n', "", "line 2: a quote opens here, and never closes"),
        ("1,two\n3,4\n", "", "line 1, column 2: this is not a plain number"),
        ("a,b\n1,x\n3,4\n", "", "line 2, column 2: this is not a plain number"),
        ("a;b\n1,234;5\n", "", "line 2, column 1: the ',' here may mark decimals or thousands"),
        ("a;b\n1.234;5\n", "", "line 2, column 1: the '.' here may mark decimals or thousands"),
        ('1.5,"1,234"\n', "", "line 1, column 2: the decimal mark is '.'.* --decimal=point"),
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


@pytest.mark.parametrize("kind", ["real", "integer", "complex"])
@pytest.mark.parametrize("cell", ["3_0", "1_000.0", "1e1_0", "0x1e", "3\0", "2²"])
def test_only_a_plain_number_is_a_number(read_text, kind, cell):
    for text in f"a,b\n1,2\n3,{cell}\n", f"a;b\n1,0;2\n3;{cell}\n":
        with pytest.raises(rs.InputError, match="line 3, column 2: this is not a plain number"):
            read_text(text, kind=kind)


@pytest.mark.parametrize(
    "text",
    [
        'a,b\n"34,000",0.5\n"1,200.5","-1,000,000"\n',
        "a;b\n34.000;0,5\n1.200,5;-1.000.000\n",
        'a,b\n34.000,"0,5"\n"1.200,5",-1000000\n',
        "a\tb\n34,000\t0.5\n1200.5\t-1,000,000\n",
        "a;b\n34 000;0,5\n1\u202f200,5;-1\u00a0000\u00a0000\n",
        "a,b\n34'000,0.5\n1'200.5,-1’000’000\n",
    ],
)
def test_thousands_are_read_where_the_file_shows_its_decimal_mark(read_text, text):
    assert read_text(text) == read_text(text, ":a,b") == [[34000, 0.5], [1200.5, -1e6]]


def test_one_column_of_decimal_commas(read_text):
    assert read_text("x\n1.200,5\n7\n3,25\n", shape=(None,)) == [1200.5, 7, 3.25]
    assert read_text("x\n1.200,5\n", ":x", shape=()) == 1200.5
    assert read_text("1,5\n3,25\n", shape=(2,), decimal="comma") == [1.5, 3.25]
    assert read_text("1.200,5\n", shape=(2,)) == [1.2, 5]
    assert read_text("a,b\n1,5\n3,25\n", ":b", shape=(2,), decimal="comma") == [5, 25]
    with pytest.raises(rs.InputError, match="2 columns.*say --decimal=comma"):
        read_text("1,5\n3,25\n", shape=(None,))


@pytest.mark.parametrize("selection", ["", ":a,b"])
@pytest.mark.parametrize("units", ["kg,m/s²", "(furlongs),[1]", "%,%", "years,", "-,1/min"])
def test_a_row_of_units_is_skipped(read_text, units, selection):
    assert read_text(f"a,b\n{units}\n1.5,-2\n3,4.25\n0,1000\n", selection) == TABLE


@pytest.mark.parametrize("selection", ["", ":a,b"])
@pytest.mark.parametrize("row", ["-,-", "unknown,unknown", "unknown,", "(missing),(missing)"])
def test_a_row_that_may_be_units_or_data_is_skipped_with_a_warning(read_text, row, selection):
    with pytest.warns(UserWarning, match="line 2: this row has no numbers"):
        assert read_text(f"a,b\n{row}\n1.5,-2\n3,4.25\n0,1000\n", selection) == TABLE


def test_a_second_row_of_text_that_is_no_units_is_not_skipped_in_silence(read_text):
    with pytest.warns(UserWarning, match="line 2: this row has no numbers"):
        assert read_text("a,b\nNA,low\n1,2\n") == [[1, 2]]


@pytest.mark.parametrize("note", ["flat\n12", "12\n13\n14", "Main Street\n12, Springfield"])
@pytest.mark.parametrize("line", ["{n},{a},{b}\n", "{a},{n},{b}\n", "{a},{b},{n}\n"])
def test_a_note_of_several_lines_may_hold_numbers(read_text, note, line):
    rows = [line.format(a=a, b=b, n=f'"{note}"') for a, b in TABLE]
    assert read_text(line.format(a="a", b="b", n="n") + "".join(rows), ":a,b") == TABLE


@pytest.mark.parametrize(
    ("text", "selection", "message"),
    [
        ("a,b\n1,2\n,\n3,4\n", "", "line 3: this row is empty;"),
        ("a,b\n,\n1,2\n3,4\n", "", "line 2: this row is empty;"),
        (",\n1,2\n3,4\n", "", "line 1: this row is empty;"),
        ('1,2\n"",""\n3,4\n', "", "line 2: this row is empty;"),
        ("1\t2\n\t\n3\t4\n", "", "line 2: this row is empty;"),
        ("n;a;b\nx;1;2\n;;\n;;\ny;3;4\n;;\n", ":a,b", "line 3: this row is empty, like 1 more"),
    ],
)
def test_an_empty_row_among_the_data_is_skipped_with_a_warning(read_text, text, selection, message):
    with pytest.warns(UserWarning, match=message):
        assert read_text(text, selection) == [[1, 2], [3, 4]]


def test_a_gap_in_a_vector_is_not_closed_in_silence(read_text):
    with pytest.warns(UserWarning, match="line 3: this row is empty"):
        assert read_text("x\n1\n\n3\n\n", shape=(None,)) == [1, 3]
    with pytest.raises(rs.InputError, match="line 1, column 2: the value is missing"):
        read_text("1,,3\n", shape=(None,))


def test_options_settle_doubts(read_text):
    assert read_text('1.5,"1,234"\n', decimal="point") == [[1.5, 1234]]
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
    path.write_bytes(whole[:6] + b"\4" + whole[7:])
    with pytest.raises(rs.FormatError, match="version .* is unknown"):
        read(path)
    np.save(path, np.array(TABLE, object))
    with pytest.raises(rs.FormatError, match="not numbers"):
        read(path)
