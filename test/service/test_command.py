"""`ringsmith serve` as a process."""

import hashlib
import re
import runpy
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from http.client import HTTPResponse
from pathlib import Path

import numpy as np
import onnx
import pytest

import ringsmith as rs
from ringsmith._cli import main


def test_the_readme_serves_and_queries_in_under_ten_lines(command, tmp_path, capsys):
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    section = readme.split("\n## Serving\n")[1].split("\n## ")[0]
    model, shell, client = re.findall(r"^```\w+\n(.*?)^```", section, re.M | re.S)
    assert len([line for line in (model + shell + client).splitlines() if line]) < 10
    _, _, name = shlex.split(shell, comments=True)
    (tmp_path / name).write_text(model)
    _, url = command(name)
    (tmp_path / "client.py").write_text(client.replace("http://127.0.0.1:8000", url))
    runpy.run_path(str(tmp_path / "client.py"))
    expected = 1 / (1 + np.exp(-np.dot([[0.1, 0.2, 0.3], [1, 0, 1]], [0.5, -1, 2])))
    found = [float(word) for word in re.findall(r"[\d.]+", capsys.readouterr().out)]
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3)


def test_the_tutorial_ends_in_a_served_model(command, tmp_path, monkeypatch):
    tutorial = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text()
    section = tutorial.split("\n## Compile a trained model\n")[1]
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", section, re.M | re.S))
    monkeypatch.chdir(tmp_path)
    exec(blocks["python"], {})
    _, _, *arguments = shlex.split(blocks["sh"], comments=True)
    _, url = command(*arguments)
    exec(blocks["py"].replace("http://127.0.0.1:8000", url), client := {})
    assert (client["chances"].argmax(axis=1) == client["y"][-5:]).all()


def test_a_model_is_served_from_its_onnx_file(command, connect, tmp_path):
    text = """<ir_version: 10, opset_import: ["": 18]>
        square (float[batch, 2] x) => (float[batch, 2] y) { y = Mul(x, x) }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "square.onnx")
    _, url = command("square.onnx", "--range", "x=0,1", "--rows", "1")
    np.testing.assert_allclose(connect(url).run(x=[[0.5, 1]]), [[0.25, 1]], rtol=0, atol=1e-3)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_manuals_client_in_a_shell(command, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text()
    (tmp_path / "score.py").write_text(re.search(r"# score.py\n.*?(?=```)", manual, re.S)[0])
    (tmp_path / "rows.csv").write_text("0.1,0.2,0.3\n1,0,1\n")
    _, url = command("score.py", RINGSMITH_TOKEN="sesame")
    script = re.search(r"```sh\n(url=.*?)```", manual, re.S)[1]
    monkeypatch.setenv("RINGSMITH_TOKEN", "sesame")
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    script = script.replace("http://127.0.0.1:8000", url)
    subprocess.run(["bash", "-e", "-c", script], cwd=tmp_path, check=True)
    found = np.load(tmp_path / "scores.npy")
    np.testing.assert_allclose(found, [0.2025, 6.25], rtol=0, atol=1e-3)


def test_sigterm_lets_a_request_finish_and_the_log_has_no_secret(
    command, saved, connect, http, begin, draw, tmp_path
):
    process, url = command(saved, RINGSMITH_TOKEN="sesame")
    served = connect(url, token="sesame")
    http(url).get("/manifest?token=sesame", headers={"Authorization": "Bearer sesame2"})
    http(url).get("/sesame")
    values, expected = draw(np.random.default_rng(0), 50)
    served.client.encrypt(served.keys.secret, x=values["x"], y=values["y"]).save(tmp_path / "body")
    with (tmp_path / "body").open("ab") as file:
        np.save(file, values["w"])
        np.save(file, values["b"])
    data = (tmp_path / "body").read_bytes()
    name = hashlib.sha256(served.keys.evaluation.to_bytes()).hexdigest()
    link = begin(url, f"POST /keys/{name}/evaluate", len(data), data[:999], token="sesame")

    process.send_signal(signal.SIGTERM)
    time.sleep(1)
    assert process.poll() is None
    link.sendall(data[999:])
    with HTTPResponse(link) as answer:
        answer.begin()
        results = rs.load(answer.read())
    assert np.array_equal(served.client.decrypt(served.keys.secret, results), expected)
    assert process.wait(30) == 0
    log = (tmp_path / "log").read_text()
    assert "POST /keys/{name}/evaluate 200" in log
    assert "GET /manifest 401 unauthorized" in log
    assert "sesame" not in log
    assert name not in log


def test_with_no_token_it_is_for_this_machine_alone(command, saved, http):
    process, url = command(saved, "--row-limit", "1e3", "--max-keys", "2")
    assert url.startswith("http://127.0.0.1:")
    for name, status in ("localhost:1", 200), ("[::1]", 200), ("models.test", 403):
        assert http(url).get("/limits", headers={"Host": name}).status_code == status
    limits = http(url).get("/limits").json()
    assert (limits["rows"], limits["keys"]) == (1000, 2)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130


def test_a_head_that_does_not_end_is_cut_off(command, saved):
    port = int(command(saved)[1].rpartition(":")[2])
    with socket.create_connection(("127.0.0.1", port), 30) as link:
        link.sendall(b"GET /health HTTP/1.1\r\nLong: " + b"a" * 2**15)
        assert link.recv(12) == b"HTTP/1.1 400"


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_tls(command, saved, connect, draw, tmp_path):
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout k.pem -out c.pem"
    make += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    _, url = command(saved, "--ssl-certfile", "c.pem", "--ssl-keyfile", "k.pem")
    assert url.startswith("https://")
    values, expected = draw(np.random.default_rng(0), 3)
    assert np.array_equal(connect(url, verify=tmp_path / "c.pem").run(**values), expected)
    with pytest.raises(rs.ServiceError, match="CERTIFICATE_VERIFY_FAILED"):
        connect(url)


@pytest.fixture
def refusal(saved, capsys, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def refusal(*arguments):
        assert main(["serve", str(saved), *map(str, arguments)]) == 1
        return capsys.readouterr().err

    return refusal


def test_another_address_needs_a_token_or_the_flag(refusal, monkeypatch):
    def never_bind(address, **_):
        raise OSError(0, f"would bind {address[0]}")

    monkeypatch.setattr(socket, "create_server", never_bind)
    monkeypatch.setenv("RINGSMITH_TOKEN", "")
    assert "set RINGSMITH_TOKEN, or pass --allow-anonymous" in refusal("--host", "0.0.0.0")
    assert "would bind 0.0.0.0" in refusal("--host", "0.0.0.0", "--allow-anonymous")
    monkeypatch.setenv("RINGSMITH_TOKEN", "sesame")
    assert "would bind 0.0.0.0" in refusal("--host", "0.0.0.0")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--tolerance 1e-6", "tolerance is an option for compiling"),
        ("--no-guard", "guard is an option for compiling"),
        ("--range x=0,1", "range is an option for compiling"),
        ("--memory 1000", "holds no key"),
        ("--row-limit 0", "row_limit must be"),
        ("--port 65536", "a port is from"),
        ("--ssl-keyfile absent", "needs --ssl-certfile"),
        ("--ssl-certfile absent", "cannot use the certificate"),
    ],
)
def test_bad_arguments(refusal, arguments, message):
    assert message in refusal("--port", 0, *arguments.split())


def test_a_port_that_is_taken(refusal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in refusal("--port", taken.getsockname()[1])
