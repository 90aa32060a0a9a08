import json
import pickle
from pathlib import Path
from xml.etree import ElementTree

import ringsmith as rs


def rows_of(shown):
    page = ElementTree.fromstring(f"<div>{shown._repr_html_()}</div>")
    assert {node.tag for node in page.iter()} == {
        "div",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    return {row[0].text: [cell.text or "" for cell in row[1:]] for row in page.iter("tr")}


def test_a_program_shows_its_ports_and_its_costs(program):
    rows = rows_of(program)
    assert rows["x"] == ["secret input", "integer", "(None, 2)", "-9 to 9"]
    assert rows["w"] == ["public input", "integer", "(None, 2)", "-5 to 5"]
    assert rows["fixed"] == ["output", "integer", "(2,)", ""]
    assert rows["guarantee"] == ["proved"]
    assert "insecure" in rows["security"][0]


def test_a_report_is_a_table_and_still_a_dict(program):
    report = program.report()
    assert [*rows_of(report)] == ["report", *report]
    assert rows_of(report)["ring_degree"] == ["16"]
    assert json.loads(json.dumps(report)) == pickle.loads(pickle.dumps(report)) == report


def test_names_stay_text():
    name = "<b>a & b</b>"
    circuit = rs.circuit(x=rs.modular(17), z=rs.modular(17))(lambda x, z: {name: x + z})
    program = circuit.compile(insecure=True, parameters=rs.Parameters(ring_degree=16))
    assert rows_of(program)[name][:2] == ["output", "modular, modulo 17"]


def test_a_program_of_the_first_release_shows_too():
    program = pickle.loads((Path(__file__).parent / "format1/rows/program.pickle").read_bytes())
    assert rows_of(program)["x"] == ["secret input", "real", "(None, 3)", "-1.0 to 1.0"]
