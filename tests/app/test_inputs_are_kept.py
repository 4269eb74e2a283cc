"""No command writes over a file that it reads."""

import os
import shutil
from importlib import import_module
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import pytest
import typer

from shaftwright.cli import COMMANDS
from shaftwright.errors import InputError
from shaftwright.files.atomic import write_atomically
from shaftwright.files.overwrite import inputs_protected

RECORDINGS = Path(__file__).parents[1] / "stored" / "recordings"
REFUSAL = "would overwrite it"


def inputs_beside_an_output():
    """Each path that a command with `--out` takes, with that command's parameters."""
    for name in COMMANDS:
        app = import_module(f"shaftwright.cli.{name}").app
        for command in typer.main.get_group(app).commands.values():
            hints = get_type_hints(command.callback.__wrapped__)
            paths = [key for key, hint in hints.items() if hint in (Path, Path | None)]
            for path in paths if "out" in paths else ():
                if path not in ("out", "workspace"):
                    yield [name, command.name], command.params, hints, path


def test_every_command_refuses_each_of_its_inputs_as_the_output(cli, tmp_path):
    kept, tried = tmp_path / "kept.csv", set()
    kept.write_text("my readings")
    for words, parameters, hints, path in inputs_beside_an_output():
        for parameter in parameters:
            if parameter.name in (path, "out") or parameter.required:
                hint = hints[parameter.name]
                other = get_args(hint)[0] if get_origin(hint) is Literal else "1"
                other = "crank" if parameter.name == "kind" else other
                flag = [parameter.opts[0]] if parameter.opts[0].startswith("--") else []
                words += [*flag, kept if parameter.name in (path, "out") else other]
        refused = cli(*words)
        assert refused.code == 2 and REFUSAL in refused.err, (words, refused.err)
        tried.add(" ".join(words[:2]))
    assert kept.read_text() == "my readings"
    assert {"signal denoise", "raft zones", "diagnose predict", "shaft report"} <= tried


@pytest.mark.parametrize("link", [os.link, os.symlink, None])
def test_links_and_other_spellings_are_the_same_file(cli, tmp_path, monkeypatch, link):
    monkeypatch.chdir(tmp_path)
    cli("raft", "example", "--out", "raft.toml")
    before, other = Path("raft.toml").read_bytes(), f"../{tmp_path.name}/./raft.toml"
    if link:
        try:
            link("raft.toml", other := "zones.csv")
        except OSError:
            pytest.skip("this account cannot make links")
    assert REFUSAL in cli("raft", "zones", "raft.toml", "--out", other).err
    assert Path("raft.toml").read_bytes() == before
    # An earlier output is no input, so a command can be repeated.
    assert [cli("raft", "zones", "raft.toml", "--out", "z.csv").code for _ in range(2)] == [0, 0]


def test_a_recording_that_a_manifest_lists_is_kept(cli, tmp_path):
    folder = shutil.copytree(RECORDINGS, tmp_path / "set")
    listed = folder / "synthetic3.wav"
    model = RECORDINGS.parent / "format_1" / "diagnosis-auto.model"
    for manifest in (folder / "manifest.csv", folder):
        assert REFUSAL in cli("diagnose", "predict", model, manifest, "--out", listed).err
    assert listed.read_bytes() == (RECORDINGS / listed.name).read_bytes()
    assert not list(folder.glob("*.part"))


def test_further_outputs_replace_neither_an_input_nor_each_other(cli, tmp_path):
    line, design = tmp_path / "line.toml", tmp_path / "design.csv"
    cli("shaft", "example", "6s60mc", "--out", line)
    before = line.read_bytes()
    assert REFUSAL in cli("align", "design", line, "--out", design, "--targets", line).err
    design.unlink(missing_ok=True)
    assert REFUSAL in cli("align", "design", line, "--out", design, "--bolts", design).err
    assert line.read_bytes() == before


def test_an_output_folder_keeps_an_input_that_lies_in_it(cli, tmp_path):
    raft = tmp_path / "zones.csv"
    cli("raft", "example", "--out", raft)
    before = raft.read_bytes()
    assert cli("raft", "twin", raft, "--out", tmp_path, "--log-rows", 2).code == 2
    assert cli("raft", "zones", raft, "--out", tmp_path).code == 2
    assert raft.read_bytes() == before


def test_an_export_keeps_the_database_that_it_reads(cli, project):
    root = project.workspace.root
    out = root / "workspace.sqlite"
    assert REFUSAL in cli("project", "export", "Hull 12", "--workspace", root, "--out", out).err
    assert cli("project", "list", "--workspace", root, "--json").json[0]["name"] == "Hull 12"


def test_only_saved_state_can_be_read_and_then_replaced(tmp_path):
    state = tmp_path / "state.json"
    state.write_text("1")
    with inputs_protected():
        write_atomically(state, state.read_bytes() + b"2", update=True)
        with pytest.raises(InputError, match=REFUSAL):
            write_atomically(state, b"lost")
    write_atomically(state, state.read_bytes() + b"3")
    assert state.read_text() == "123"
