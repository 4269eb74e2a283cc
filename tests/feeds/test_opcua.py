import hashlib
import logging
import math
import os
import shutil
import subprocess
import sys
import threading
import time
import traceback
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from asyncua import ua

from shaftwright.errors import InputError, validated
from shaftwright.feeds.opcua import (
    OpcUaSource,
    OpcUaTag,
    fetch_server_certificate,
    make_client_certificate,
)
from shaftwright.feeds.opcua_nodes import unit_fault
from tests.feeds.servers import NAMESPACE, OpcUaServer

USER, PASSWORD = "second-engineer", "hünter2 secret"
FILES = {"certificate": "c.der", "private_key": "c.pem", "server_certificate": "server.der"}
LOGIN = {"user_env": "PLC_USER", "password_env": "PLC_PASSWORD"}
NOWHERE = {"opcua": "opc.tcp://127.0.0.1", "tag": [{"name": "p", "node": "ns=2;s=p"}]}
NUMBERS = {
    "p1": 0.55,
    "p2": 0.6,
    "count": ua.Variant(-7, ua.VariantType.Int16),
    "beat": ua.Variant(True),
}
OTHERS = {"text": ua.Variant("12.5"), "row": ua.Variant([1.0, 2.0])}


def source(keys, **more):
    return validated(OpcUaSource, keys | more, "feed.toml")


def read_once(keys, folder=Path(), **more):
    with closing(source(keys, **more).controller(folder)) as controller:
        controller.connect()
        return controller.read()


def write(server, number, value):
    server.run(server.server.write_attribute_value(ua.NodeId(number), ua.DataValue(value)))


def open_sockets():
    return len(psutil.Process().net_connections("all"))


@pytest.fixture(scope="module")
def running():
    # The id spells BAR, and the name is one that we cannot read.
    by_id = ua.EUInformation(UnitId=4342098, DisplayName=ua.LocalizedText("巴"))
    with OpcUaServer(NUMBERS | OTHERS, {"p1": "MPa", "p2": by_id}) as server:
        yield server


@pytest.fixture
def server(running):
    running.set(NUMBERS | OTHERS)
    running.keys = running.source | {"tag": [{"name": n, "node": f"ns=2;s={n}"} for n in NUMBERS]}
    yield running
    running.resume()


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    for name in ("c", "server", "other"):
        pair = {"certificate": f"{name}.der", "private_key": f"{name}.pem"}
        make_client_certificate(source(NOWHERE | pair, server_certificate="x.der"), folder)
    return folder


def secure_server(made, *policies):
    return OpcUaServer(
        {"p1": 0.55},
        {},
        policies=policies,
        identity=(made / "server.der", made / "server.pem"),
        login=(USER, PASSWORD),
        trusted={(made / "c.der").read_bytes()},
    )


@pytest.fixture(scope="module")
def secure(made):
    policies = [kind.name for kind in ua.SecurityPolicyType if kind.name != "NoSecurity"]
    with secure_server(made, *policies) as server:
        yield server


@pytest.fixture(autouse=True)
def login(monkeypatch):
    monkeypatch.setenv("PLC_USER", USER)
    monkeypatch.setenv("PLC_PASSWORD", PASSWORD)


def test_one_fresh_read_and_nothing_else(server, monkeypatch):
    from asyncua.client.ua_client import UASocketProtocol

    sent, send = set(), UASocketProtocol._send_request

    def spy(self, request, *args, **kwargs):
        sent.add(type(request).__name__.removesuffix("Request"))
        return send(self, request, *args, **kwargs)

    monkeypatch.setattr(UASocketProtocol, "_send_request", spy)
    poll = read_once(server.keys)
    assert (poll.values, poll.problems) == ([0.55, 0.6, -7, 1], {})
    assert (len(server.reads[-1].NodesToRead), server.reads[-1].MaxAge) == (5, 0)
    sessions = {"CreateSession", "ActivateSession", "CloseSession"}
    channels = {"OpenSecureChannel", "CloseSecureChannel", "GetEndpoints"}
    assert sent == {"Read", "TranslateBrowsePathsToNodeIds"} | sessions | channels


def test_reads_keep_to_the_servers_limit(server):
    limit = ua.ObjectIds.Server_ServerCapabilities_OperationLimits_MaxNodesPerRead
    write(server, limit, ua.Variant(2, ua.VariantType.UInt32))
    server.reads.clear()
    try:
        assert read_once(server.keys).values == [0.55, 0.6, -7, 1]
    finally:
        write(server, limit, ua.Variant(0, ua.VariantType.UInt32))
    assert max(len(read.NodesToRead) for read in server.reads) == 2


def test_quality(server):
    server.set_bad("p1", "UncertainLastUsableValue")
    with closing(source(server.keys).controller(Path())) as controller:
        controller.connect()
        server.set_bad("count")
        server.set({"beat": math.inf})
        poll = controller.read()
        assert poll.values == pytest.approx([math.nan, 0.6, math.nan, math.nan], nan_ok=True)
        assert "UncertainLastUsableValue" in poll.problems["p1"]
        assert "BadSensorFailure" in poll.problems["count"]
        assert list(poll.problems) == ["p1", "count", "beat"]
        server.set(NUMBERS | {"p2": ua.Variant()})
        assert controller.read().problems == {"p2": "The server gives no value."}


@pytest.mark.parametrize(
    ("tag", "message"),
    [
        ({"node": "ns=2;s=p9"}, "no such node"),
        ({"node": "nsu=urn:other;s=p1"}, f"no namespace 'urn:other'.*{NAMESPACE}"),
        ({"node": "ns=2;s=text"}, "single number"),
        ({"node": "ns=2;s=row"}, "single number"),
        ({"node": "i=85"}, "single number"),
        ({"node": "ns=2;s=p1", "unit": "bar"}, "in 'MPa', not 'bar'"),
        ({"node": "ns=2;s=p2", "unit": "MPa"}, "in 'bar', not 'MPa'"),
    ],
)
def test_a_wrong_tag_is_named(server, tag, message):
    with pytest.raises(InputError, match=f"Tag 'Spring 3'.*{message}"):
        read_once(server.keys, tag=[server.keys["tag"][2], {"name": "Spring 3", **tag}])


def test_faults_that_show_without_a_value(server):
    server.set_bad("text")
    server.set_bad("p1", "BadNotReadable")
    with pytest.raises(InputError, match=r"'p1'.*may not be read.*'text'.*single number"):
        read_once(server.source)


@pytest.mark.parametrize(
    ("stated", "tag", "agrees"),
    [
        ("r/min", {"unit": "rpm"}, True),
        ("N/mm²", {"unit": "MPa", "scale": 1.02}, True),
        ("bar", {"unit": "MPa", "scale": "0.1"}, True),
        ("bar", {"unit": "MPa", "scale": 10}, False),
        ("bar", {"unit": "kgf/cm2"}, False),
        ("bar", {"unit": "kPa", "offset": 3}, False),
        ("bar", {"unit": "°C"}, False),
        ("bar", {"unit": "MPa", "check_unit": "false"}, True),
        ("K", {"unit": "°C"}, False),
        ("K", {"unit": "°C", "offset": -273.15}, True),
        ("mA", {"unit": "bar"}, False),
        ("mA", {"unit": "bar", "scale": 0.625, "offset": -2.5}, True),
    ],
)
def test_units_allow_for_the_scale(stated, tag, agrees):
    assert (unit_fault(OpcUaTag(name="p", node="i=1", **tag), stated) is None) == agrees


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"password": "hunter2"}, "password must not be in the feed file.*password_env"),
        ({"Username": "hunter2"}, "user_env"),
        ({"opcua": "opc.tcp://me:hunter2@127.0.0.1"}, "must hold no login"),
        ({"opcua": "opc.tcp://127.0.0.1:hunter2"}, "give an address"),
        ({"opcua": "http://127.0.0.1"}, "give an address"),
        (LOGIN | FILES | {"password_env": "hunter2!"}, "name of an environment variable"),
        (FILES | {"private_key": "-----BEGIN hunter2"}, "path of a file"),
        (LOGIN, "only encrypted.*feed certificate"),
        (FILES | {"user_env": "A"}, "both user_env and password_env"),
        ({"certificate": "c.der", "private_key": "c.pem"}, "also needs server_certificate"),
        (FILES | {"server_certificate": "c.der"}, "three files"),
        ({"tag": []}, "no tags"),
        ({"tag": [{"name": "a", "node": "Raft.P1"}]}, "'Raft.P1' is not a node id"),
        ({"tag": [{"name": "a", "node": "ns=2;i=P1"}]}, "not a node id"),
        ({"tag": [{"name": n, "node": "ns=2;i=5"} for n in "ab"]}, "'a' and 'b' both read"),
    ],
)
def test_a_wrong_source_is_refused_without_its_secrets(keys, message):
    with pytest.raises(InputError, match=message) as refusal:
        source(NOWHERE | keys)
    assert "hunter2" not in "".join(traceback.format_exception(refusal.value))


def test_the_usual_port():
    found = source(NOWHERE, opcua="opc.tcp://[::1]/UA/Plc")
    assert found.description == "OPC UA at opc.tcp://[::1]:4840/UA/Plc"


def test_a_server_that_is_not_running(server):
    state = ua.ObjectIds.Server_ServerStatus_State
    with closing(source(server.keys).controller(Path())) as controller:
        controller.connect()
        write(server, state, ua.Variant(ua.ServerState.Suspended, ua.VariantType.Int32))
        try:
            for call in (controller.read, controller.connect):
                with pytest.raises(ConnectionError, match="its state is Suspended"):
                    call()
        finally:
            write(server, state, ua.Variant(0, ua.VariantType.Int32))


def test_stall_stop_and_restart_with_another_namespace_index(caplog):
    with OpcUaServer({"p1": 0.55}, {"p1": "MPa"}) as server:
        controller = source(server.source, timeout_s=1).controller(Path())
        controller.connect()
        server.stall()
        with pytest.raises(ConnectionError, match="did not answer"):
            controller.read()
        server.resume()
        server.set({"p1": 0.7})
        controller.connect()
        assert controller.read().values == [0.7]

        server.stop()
        server.namespaces.insert(0, "urn:new")
        server.start()
        with pytest.raises(ConnectionError):
            controller.read()
        controller.connect()
        assert controller.read().values == [0.7]
        assert server.reads[-1].NodesToRead[0].NodeId.NamespaceIndex == 3
        controller.close()

    threads, sockets = threading.active_count(), open_sockets()
    for _ in range(200):
        with pytest.raises(ConnectionError, match="cannot be reached"):
            controller.connect()
    assert threading.active_count() <= threads
    assert open_sockets() <= sockets
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_a_stalled_server_is_hung_up_on(server):
    port = server.port

    def ours():
        return [c for c in psutil.Process().net_connections() if c.raddr and c.raddr.port == port]

    connected = source(server.keys).controller(Path())
    connected.connect()
    assert len(ours()) == 1
    server.stall()
    connected.close()
    for _ in range(3):
        with pytest.raises(ConnectionError, match="did not answer"):
            source(server.keys, timeout_s=0.1).controller(Path()).connect()
    deadline = time.monotonic() + 20
    while ours() or any(thread.name == "opcua" for thread in threading.enumerate()):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_process_exits_quietly_while_the_server_stalls(server):
    script = f"""
from shaftwright.feeds.opcua import OpcUaSource
OpcUaSource(timeout_s=60, **{server.keys!r}).controller(".").connect()
print("connected", flush=True)
input()
"""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "connected\n"
            server.stall()
            assert process.communicate("\n", timeout=30) == ("", "")
        finally:
            process.kill()


def test_from_no_certificates_to_the_strongest_encryption(secure, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("KEY_PASSWORD", PASSWORD)
    with pytest.raises(InputError, match=r"asks for encryption.*feed certificate"):
        read_once(secure.source)
    keys = secure.source | FILES | LOGIN | {"private_key_password_env": "KEY_PASSWORD"}
    with pytest.raises(InputError, match=r"certificate 'c.der' does not exist. Run"):
        read_once(keys, tmp_path)

    client = make_client_certificate(source(keys), tmp_path)
    assert make_client_certificate(source(keys), tmp_path) == client
    assert b"ENCRYPTED" in (tmp_path / "c.pem").read_bytes()
    assert os.name == "nt" or (tmp_path / "c.pem").stat().st_mode & 0o777 == 0o600
    with pytest.raises(InputError, match=r"server_certificate 'server.der' does not exist"):
        read_once(keys, tmp_path)
    with pytest.raises(InputError, match="has a password"):
        read_once(keys, tmp_path, private_key_password_env=None)
    with pytest.raises(InputError, match="its password is wrong"):
        read_once(keys, tmp_path, private_key_password_env="PLC_USER")

    shown = fetch_server_certificate(source(keys))
    digest = hashlib.sha256(secure.identity[0].read_bytes()).hexdigest()
    assert shown.fingerprint.replace(":", "").lower() == digest
    shown.save(tmp_path / "server.der")
    with pytest.raises(InputError, match=r"refused the certificate 'c.der' \(BadCertificateUntr"):
        read_once(keys, tmp_path)

    secure.trusted.add((tmp_path / "c.der").read_bytes())
    with closing(source(keys).controller(tmp_path)) as controller:
        controller.connect()
        assert controller.read().values == [0.55]
        policy = secure.server.bserver.clients[-1].processor._connection.security_policy
    assert policy.URI.endswith("Aes256_Sha256_RsaPss")
    assert policy.Mode == ua.MessageSecurityMode.SignAndEncrypt
    assert USER not in caplog.text
    assert "nter2" not in caplog.text


def test_a_refused_login_shows_no_secret(secure, made, monkeypatch):
    with pytest.raises(InputError, match="asks for a login"):
        read_once(secure.source | FILES, made)
    keys = secure.source | FILES | LOGIN
    monkeypatch.setenv("PLC_PASSWORD", "wrong-hunter3")
    with pytest.raises(InputError, match=r"refused the login \(BadUserAccessDenied") as refusal:
        read_once(keys, made)
    assert secure.logins[-1] == (USER, "wrong-hunter3")
    error = refusal.value
    # Without this test's own frame, but with the variables of all others.
    trace = traceback.TracebackException(
        type(error), error, error.__traceback__.tb_next, capture_locals=True
    )
    assert error.__context__ is None
    assert not [secret for secret in (USER, "hunter3") if secret in "".join(trace.format())]
    with pytest.raises(InputError, match="password_env names is empty or not set") as refusal:
        read_once(keys, made, password_env="hunter4")
    assert "hunter4" not in f"{refusal.value} {source(keys, password_env='hunter4')!r}"


def test_no_login_goes_to_another_server(secure, made):
    secure.logins.clear()
    with pytest.raises(InputError, match=r"another certificate than 'other.der'.*fingerprint"):
        read_once(secure.source | FILES | LOGIN, made, server_certificate="other.der")
    assert secure.logins == []


def test_no_falling_back(server, made):
    with pytest.raises(InputError, match="no supported encryption, only 'None'"):
        read_once(server.keys | FILES | LOGIN, made)
    with secure_server(made, "NoSecurity", "Basic256Sha256_Sign", "Basic256_SignAndEncrypt") as plc:
        keys = plc.source | FILES | LOGIN
        with pytest.raises(InputError, match="does not encrypt"):
            read_once(keys, made)
        assert read_once(keys, made, allow_sign_only=True).values == [0.55]
        plc.logins.clear()
        for endpoint in plc.server.iserver.endpoints:
            endpoint.UserIdentityTokens[
                0
            ].SecurityPolicyUri = "http://opcfoundation.org/UA/SecurityPolicy#None"
        with pytest.raises(InputError, match="so it was not sent"):
            read_once(keys, made, allow_sign_only=True)
        assert plc.logins == []


def test_wrong_files(server, made, tmp_path):
    keys = server.keys | FILES
    with pytest.raises(InputError, match=r"'other.pem' does not belong to 'c.der'"):
        read_once(keys, made, private_key="other.pem")
    with pytest.raises(InputError, match=r"'other.pem' is not an RSA certificate"):
        read_once(keys, made, certificate="other.pem")
    with pytest.raises(InputError, match="names no certificate"):
        make_client_certificate(source(server.keys), tmp_path)
    shutil.copy(made / "c.pem", tmp_path)
    with pytest.raises(InputError, match="Only one of"):
        make_client_certificate(source(keys), tmp_path)
    assert (tmp_path / "c.pem").read_bytes() == (made / "c.pem").read_bytes()
