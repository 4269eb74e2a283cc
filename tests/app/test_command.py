import os
import subprocess
import sys

import pytest

from shaftwright.cli.output import Rows, show


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "shaftwright", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and "diagnose" in done.stdout
    assert not imported & {"torch", "streamlit", "pandas", "numpy", "scipy"}


def test_a_missing_file_gives_one_message(cli, tmp_path):
    refused = cli("project", "import", tmp_path / "absent.zip", "--json")
    assert (refused.code, refused.out, refused.err.count("\n")) == (2, "", 1)
    assert "absent.zip" in refused.err


def test_another_code_page_can_be_named(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("SHAFTWRIGHT_ENCODING", "")
    (tmp_path / "a.csv").write_bytes("振动 [g]\n1\n2\n4\n".encode("gbk"))
    info = cli("--encoding", "gbk", "signal", "info", tmp_path / "a.csv", "--rate", 10, "--json")
    assert info.json["channels"][0]["name"] == "振动"
    assert cli("--encoding", "nonsense", "project", "list").code == 2


def test_redirected_output_keeps_every_symbol_and_name_under_a_windows_code_page(cli, tmp_path):
    raft = tmp_path / "raft.toml"
    cli("raft", "example", "--out", raft)
    raft.write_text(raft.read_text("utf-8").replace('"Aft radial"', '"艉轴承 Δ"'), "utf-8")

    def printed(*arguments):
        command = [sys.executable, "-m", "shaftwright", *arguments]
        done = subprocess.run(
            command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
        )
        return done.returncode, (done.stdout + done.stderr).decode("utf-8")

    for code, expected, arguments in (
        (0, "艉轴承 Δ", ("raft", "solve", raft)),
        (0, "Usage", ("raft", "--help")),
        (2, "筏.toml", ("raft", "solve", tmp_path / "筏.toml")),
    ):
        returned, text = printed(*arguments)
        assert returned == code and expected in text, text


@pytest.mark.parametrize("terminal", [False, True])
def test_a_table_is_aligned_and_shows_names_as_typed(capsys, monkeypatch, terminal):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    rows = [("艉轴承", -0.001), ("[b]x :ship:", 1234.56)]
    show(False, None, Rows("", ["Bearing [i]", "Load [kN]"], rows, {"Load [kN]": 1}))
    printed = capsys.readouterr().out
    assert "Bearing [i]" in printed
    assert "艉轴承              0.0" in printed and "[b]x :ship:      1234.6" in printed
