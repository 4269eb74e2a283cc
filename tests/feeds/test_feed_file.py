"""A feed file that cannot work is refused at the start, with one message that names the cause."""

import pytest

from shaftwright.feeds.feed_file import read_settings
from tests.feeds.driving import plant, running, write_feed
from tests.feeds.servers import OpcUaServer

LOG = {"file": "log.csv"}


def modbus(**first):
    names = plant("small").model.rig.springs
    tags = [{"name": name, "register": 40001 + at, "unit": "bar"} for at, name in enumerate(names)]
    return {"modbus": "127.0.0.1:1", "type": "int16", "tag": [tags[0] | first, *tags[1:]]}


@pytest.mark.parametrize(
    ("source", "keys", "message"),
    [
        (LOG, {"stale_after": 5}, "Did you mean 'stale_after_s'"),
        (LOG, {"stale_after_s": 0}, "stale_after_s"),
        (LOG, {"model": "absent.model"}, "absent.model"),
        (LOG | {"modbus": "127.0.0.1"}, {}, "one of the keys file, modbus and opcua"),
        ({"file": "absent/log.csv"}, {}, "no log can be here"),
        (LOG | {"tag": [{"name": "Oil", "low": 9, "high": 1}]}, {}, "low must be below high"),
        (LOG | {"tag": [{"name": "Oil"}, {"name": "oil"}]}, {}, "'oil' names two things"),
        (
            LOG | {"tag": [{"name": "Oil", "trend": "Aft"}]},
            {"recordings": [{"bearing": "Aft", "folder": "drop"}]},
            "'Aft' is of recordings",
        ),
        (LOG, {"recordings": [{"bearing": "Aft", "folder": "."}]}, "holds the workspace"),
        ({"name": "PT 1"}, {}, "needs a tag for 'P1'. Name each as the model does. The tags that"),
        ({"unit": "mm"}, {}, "'P1' has a wrong unit. mm measures length, not pressure"),
        ({"unit": ""}, {}, "'P1' has no unit"),
    ],
)
def test_a_slip_is_named(cli, tmp_path, project, source, keys, message):
    path = plant("small").feed_file(
        tmp_path, source if "file" in source else modbus(**source), **keys
    )

    refused = cli(
        "feed", "run", path, "--project", project.name, "--workspace", project.workspace.root
    )

    assert refused.code == 2 and message in refused.err and refused.out == ""


def test_another_rigs_raft_and_a_limit_without_its_unit_are_refused(cli, tmp_path):
    cli("raft", "example", "--out", tmp_path / "raft.toml")
    (tmp_path / "log.csv").write_text("t [s],Oil [°F]\n", encoding="utf-8")
    source = LOG | {"tag": [{"name": "Oil", "high": 65}]}

    assert "raft" in cli("feed", "run", plant("small").feed_file(tmp_path, raft="raft.toml")).err
    assert 'unit = "°F"' in cli("feed", "run", write_feed(tmp_path, source=source)).err


def test_a_slip_in_a_tag_list_is_named_by_its_row(cli, tmp_path):
    (tmp_path / "tags.csv").write_text("name,heartbeat\nOil,\nScan,x\n")

    refused = cli("feed", "run", write_feed(tmp_path, source=LOG | {"tags": "tags.csv"}))

    assert "tags.csv, row 3: heartbeat" in refused.err


def test_a_misspelt_project_is_refused(cli, tmp_path, project):
    path = plant("small").feed_file(tmp_path)

    refused = cli(
        "feed", "run", path, "--project", "Hull 21", "--workspace", project.workspace.root
    )

    assert refused.code == 2 and "It has: 'Hull 12'" in refused.err


def test_a_tag_list_from_a_spreadsheet_gives_the_typed_tags(tmp_path):
    (tmp_path / "tags.csv").write_bytes(
        "Name;Register;Type;Scale;Unit;High;Heartbeat;Description\r\n"
        "Öl;40001;INT;0,1;°C;65,5;;aft\r\nScan;40002;WORD;;;;TRUE;\r\n".encode("cp1252")
    )
    typed = [
        {
            "name": "Öl",
            "register": 40001,
            "type": "int16",
            "scale": 0.1,
            "unit": "°C",
            "high": 65.5,
        },
        {"name": "Scan", "register": 40002, "type": "uint16", "heartbeat": True},
    ]

    listed, expected = (
        read_settings(write_feed(tmp_path, source={"modbus": "127.0.0.1", **tags}))
        for tags in ({"tags": "tags.csv"}, {"tag": typed})
    )

    assert listed == expected


def test_from_certificates_to_a_login_that_is_never_stored(cli, tmp_path, project, monkeypatch):
    files = {"certificate": "own.der", "private_key": "own.pem", "server_certificate": "plc.der"}
    login = {"user_env": "PLC_USER", "password_env": "PLC_PASSWORD"}
    (other := tmp_path / "server").mkdir()
    tags = [{"name": "Oil", "node": "i=1"}]
    cli(
        "feed",
        "certificate",
        write_feed(other, source={"opcua": "opc.tcp://127.0.0.1:1", "tag": tags, **files}),
    )
    options = {"identity": (other / "own.der", other / "own.pem"), "login": ("eng", "s3cret-word")}
    monkeypatch.setenv("PLC_USER", "eng")

    with OpcUaServer({"Oil": 70}, policies=["Basic256Sha256_SignAndEncrypt"], **options) as server:
        source = server.source | files | login
        source["tag"][0]["high"] = 65
        path = write_feed(tmp_path, source=source)
        shown = cli("feed", "certificate", path, "--json").json["server"]["fingerprint"]
        assert "another fingerprint" in cli("feed", "certificate", path, "--trust", "00" * 32).err
        assert not (tmp_path / "plc.der").exists()
        assert cli("feed", "certificate", path, "--trust", shown.lower()).code == 0
        monkeypatch.setenv("PLC_PASSWORD", "wrong-word")
        refused = cli("feed", "run", path)
        monkeypatch.setenv("PLC_PASSWORD", "s3cret-word")
        with running(path, project) as events:
            events.expect("alarm", "Oil")

    assert refused.code == 2 and "login" in refused.err and "wrong-word" not in refused.err
    stored = (at.read_bytes() for at in project.workspace.root.rglob("*") if at.is_file())
    assert not any(b"s3cret-word" in content for content in stored)
