import math
import struct
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from shaftwright.errors import InputError, validated
from shaftwright.feeds.modbus import ModbusSource
from tests.feeds.servers import ModbusServer


def source(*tags, **keys):
    named = [{"name": f"t{number}", **tag} for number, tag in enumerate(tags, 1)]
    return validated(ModbusSource, {"modbus": "127.0.0.1", "tag": named, **keys}, "feed.toml")


def asked(server):
    """Each request's device, function code, address and count."""
    return [struct.unpack(">BBHH", request[6:]) for request in server.requests]


@pytest.fixture
def server():
    with ModbusServer({}, {}) as running:
        yield running
    assert {request[7] for request in running.requests} <= {3, 4}


@pytest.fixture
def connect(server):
    opened = []

    def connect(*tags, **keys):
        opened.append(source(*tags, modbus=server.source["modbus"], **keys).controller(Path()))
        opened[-1].connect()
        return opened[-1]

    yield connect
    for controller in opened:
        controller.close()


@pytest.mark.parametrize(
    ("kind", "words", "order", "raw", "expected"),
    [
        ("INT", None, None, "FF38", -200),
        ("WORD", None, None, "FF38", 65_336),
        ("uint16", None, "low_first", "3412", 0x1234),
        ("DINT", "high_first", None, "FFFE 7960", -100_000),
        ("DINT", "low_first", None, "7960 FFFE", -100_000),
        ("DWORD", "high_first", None, "FFFE 7960", 2**32 - 100_000),
        ("REAL", "high_first", None, "47F1 2000", 123_456),
        ("REAL", "low first", None, "2000 47F1", 123_456),
        ("float32", "big", "little", "F147 0020", 123_456),
        ("float32", "little", "little", "0020 F147", 123_456),
        ("LINT", "low_first", None, "FFFE FFFF FFFF FFFF", -2),
        ("uint64", "high_first", None, "8000 0000 0000 0800", 2**63 + 2_048),
        ("LREAL", "high_first", None, "4009 21FB 5444 2D18", math.pi),
        ("LREAL", "low_first", None, "2D18 5444 21FB 4009", math.pi),
    ],
)
def test_known_byte_patterns(server, connect, kind, words, order, raw, expected):
    server.put(10, bytes.fromhex(raw))
    tag = {"register": 40011, "type": kind, "word_order": words, "byte_order": order}
    poll = connect(tag).read()
    assert (poll.values, poll.problems) == ([expected], {})


def test_notations_tables_devices_and_defaults(server, connect):
    server.put(0, struct.pack(">4h", 10, 11, 12, 13))
    server.put(0, struct.pack(">2h", 20, 21), function=4)
    server.put(0, struct.pack(">f", 1.5), device=2)
    server.put(5, bytes.fromhex("8002"))
    controller = connect(
        {"address": "3"},
        {"register": "40001"},
        {"register": 400002.0},
        {"address": "0x2"},
        {"register": "30002.0"},
        {"address": 0.0, "table": "Input"},
        {"register": 40001, "device_id": "2", "type": "REAL", "word_order": "high_first"},
        *({"register": 40006, "bit": bit} for bit in ("0", 1.0, 15)),
        type="int16",
        table="holding",
        word_order="low_first",
    )
    assert controller.read().values == [13, 10, 11, 12, 21, 20, 1.5, 0, 1, 1]


@pytest.mark.parametrize(
    ("tag", "message"),
    [
        ({"register": 100}, "tag 't1': register 100 is not numbered from 40001"),
        ({"register": 40000}, "not numbered from"),
        ({"register": 465537}, "not numbered from"),
        ({"register": 40001.5}, "tag 1 register"),
        ({"register": 30001, "table": "holding"}, "in the input table"),
        ({"address": 40001, "table": "holding"}, "write register = 40001.*440002"),
        ({"address": 400001, "table": "holding"}, "use register"),
        ({"address": True, "table": "holding"}, "must be a number"),
        ({"address": 0}, "needs table"),
        ({"address": 0, "register": 40001}, "either register"),
        ({}, "either register"),
        ({"registr": 40001}, "Did you mean 'register'"),
        ({"register": 40001, "type": "REAL"}, "word_order"),
        ({"register": 40001, "type": "long"}, "'long' is not known. Use one of int16"),
        ({"register": 40001, "type": "BOOL"}, "bit is missing"),
        ({"register": 40001, "type": "DINT", "bit": 1}, "one register"),
        ({"register": 465536, "type": "DINT", "word_order": "big"}, "past the last"),
        ({"register": 40001, "invalid": 65536}, "cannot hold"),
        ({"register": 40001, "invalid": -999.9}, "before any scale"),
        ({"register": 40001, "invalid": "none"}, "'none' is not a number"),
    ],
)
def test_a_doubtful_tag_is_refused(tag, message):
    with pytest.raises(InputError, match=message):
        source(tag, type="int16")


def test_slips_of_the_whole_list():
    with pytest.raises(InputError, match="type is missing"):
        source({"register": 40001})
    with pytest.raises(InputError, match="no tags"):
        source()
    with pytest.raises(InputError, match="at most 500"):
        source(*({"register": 40001 + at} for at in range(501)), type="INT")
    with pytest.raises(InputError, match=r"'t1' and 't2' overlap at register 40002 \(holding ad"):
        source({"register": 40001}, {"register": 400002}, type="REAL", word_order="big")
    for other in ({"bit": 3}, {}):
        with pytest.raises(InputError, match="overlap"):
            source({"register": 40001, "bit": 3}, {"register": 40001, **other}, type="INT")


def test_addresses():
    tag = {"register": 40001, "type": "INT"}
    for given, whole in (
        ("plc-1", "plc-1:502"),
        ("127.0.0.1:1502", "127.0.0.1:1502"),
        ("::1", "[::1]:502"),
        ("[::1]:1502", "[::1]:1502"),
    ):
        assert source(tag, modbus=given).description == f"Modbus TCP at {whole}"
    for given in ("", "plc:0", "plc:70000", "tcp://plc", "me:hunter2@plc", "a..b", "plc:1:2"):
        with pytest.raises(InputError, match="give a host and port") as refusal:
            source(tag, modbus=given)
        assert "hunter2" not in str(refusal.value)


def test_few_requests_and_no_value_split_between_two(server, connect):
    server.put(0, struct.pack(">100f", *range(100)))
    tags = [{"register": 40001 + 2 * at} for at in range(100) if at != 7]
    controller = connect(*tags, type="REAL", word_order="high_first")
    server.requests.clear()
    assert controller.read().values == [at for at in range(100) if at != 7]
    assert asked(server) == [(1, 3, 0, 124), (1, 3, 124, 76)]


def test_an_unmapped_gap_is_found_once(server, connect):
    server.put(0, struct.pack(">3h", 1, 0, 2))
    server.put(50, struct.pack(">2h", 3, 4))
    tags = [{"register": number} for number in (40001, 40003, 40051, 40052)]
    controller = connect(*tags, type="INT")
    server.requests.clear()
    assert controller.read().values == [1, 2, 3, 4]
    assert asked(server) == [(1, 3, 0, 3), (1, 3, 50, 2)]
    server.requests.clear()
    connect(*tags, type="INT", read_gaps=False)
    assert asked(server) == [(1, 3, 0, 1), (1, 3, 2, 1), (1, 3, 50, 2)]


def test_an_illegal_address_names_its_tag(server, connect):
    server.put(0, bytes(4))
    with pytest.raises(InputError, match=r"refuses 't3': for register 40003 .*illegal data addr"):
        connect({"register": 40001}, {"register": 40002}, {"register": 40003}, type="INT")


@pytest.mark.parametrize("code", [2, 4])
def test_a_later_exception_spoils_only_its_tag(server, connect, code):
    server.put(0, struct.pack(">5h", 1, 2, 3, 4, 5))
    controller = connect(*({"register": 40001 + at} for at in range(5)), type="INT")
    server.exceptions[1, 3, 3] = code
    poll = controller.read()
    assert poll.values == pytest.approx([1, 2, 3, math.nan, 5], nan_ok=True)
    assert list(poll.problems) == ["t4"]
    assert f"exception {code}" in poll.problems["t4"]
    server.exceptions.clear()
    assert controller.read().values == [1, 2, 3, 4, 5]


def test_codes_for_no_reading(server, connect):
    server.put(0, struct.pack(">3f3hQ", math.inf, math.nan, -999.9, -32768, -1, 7, 2**64 - 2))
    poll = connect(
        {"register": 40001},
        {"register": 40003},
        {"register": 40005, "invalid": "-999.9"},
        {"register": 40007, "type": "INT", "invalid": "0x7FFF; 0x8000"},
        {"register": 40008, "type": "UINT", "invalid": -1.0},
        {"register": 40009, "type": "INT", "invalid": [32767, -32768]},
        {"register": 40010, "type": "ULINT", "invalid": str(2**64 - 1)},
        type="REAL",
        word_order="high_first",
    ).read()
    assert poll.values == pytest.approx([math.nan] * 5 + [7, 2**64], nan_ok=True)
    assert list(poll.problems) == ["t1", "t2", "t3", "t4", "t5"]


def test_a_silent_device_behind_a_gateway(server, connect):
    server.put(0, bytes(2))
    controller = connect({"register": 40001}, type="INT")
    server.exceptions[1, 3, 0] = 11
    for call in (controller.read, controller.connect):
        with pytest.raises(ConnectionError, match=r"failed to respond\) for device 1"):
            call()


def test_a_short_answer_is_no_reading(server, connect):
    server.put(0, bytes(4))
    controller = connect({"register": 40001}, {"register": 40002}, type="INT")
    server.tamper = lambda packet: packet[:4] + b"\0\5" + packet[6:8] + b"\2\0\0"
    with pytest.raises(ConnectionError, match="1 registers instead of 2"):
        controller.read()


def test_a_late_answer_is_never_taken(server, connect):
    # Some gateways number no answers, so that nothing marks one as late.
    server.tamper = lambda packet: bytes(2) + packet[2:]
    server.put(0, struct.pack(">h", 1))
    server.put(1_000, struct.pack(">h", 2))
    controller = connect({"register": 40001}, {"register": 41001}, type="INT", timeout_s=1)
    server.stall()
    with pytest.raises(ConnectionError, match="did not answer"):
        controller.read()
    server.resume()
    with pytest.raises(ConnectionError, match="not connected"):
        controller.read()
    controller.connect()
    assert controller.read().values == [1, 2]


def test_stop_and_restart_leave_nothing_behind(caplog):
    with ModbusServer({"p1": 0.1, "p2": 2}, {"p1": "MPa"}) as server:
        keys = server.source | {"timeout_s": 1}
        controller = validated(ModbusSource, keys, "feed.toml").controller(Path())
        controller.connect()
        server.stop()
        with pytest.raises(ConnectionError):
            controller.read()
        threads, files = threading.active_count(), len(psutil.Process().net_connections("all"))
        for _ in range(200):
            with pytest.raises(ConnectionError, match="cannot be reached"):
                controller.connect()
        assert threading.active_count() <= threads
        assert len(psutil.Process().net_connections("all")) <= files
        server.set_bad("p2")
        server.start()
        controller.connect()
        poll = controller.read()
        controller.close()
        controller.close()
    assert (poll.values[0], list(poll.problems)) == (0.1, ["p2"])
    assert not caplog.records


def test_without_the_extra():
    script = """
import sys
sys.modules.update(pymodbus=None, asyncua=None, cryptography=None)
from shaftwright.feeds.modbus import ModbusSource
from shaftwright.feeds.opcua import OpcUaSource
for source in (
    ModbusSource(modbus="127.0.0.1", tag=[{"name": "a", "register": 40001, "type": "INT"}]),
    OpcUaSource(opcua="opc.tcp://127.0.0.1", tag=[{"name": "a", "node": "i=1"}]),
):
    try:
        source.controller(".")
    except ValueError as error:
        print(type(error).__name__, error)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr == ""
    assert done.stdout.count("InputError") == done.stdout.count('pip install ".[live]"') == 2
