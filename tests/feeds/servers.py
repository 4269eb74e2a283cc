"""Real Modbus TCP and OPC UA servers on the loopback address, with one interface."""

import asyncio
import logging
import math
import struct
import threading
from types import SimpleNamespace

from asyncua import Server, ua
from asyncua.common.callback import CallbackType
from asyncua.common.utils import ServiceError
from asyncua.crypto.permission_rules import User, UserRole
from cryptography.hazmat.primitives.serialization import Encoding
from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

HOST = "127.0.0.1"
NAMESPACE = "urn:test:plc"

for library in ("asyncua", "pymodbus"):
    logging.getLogger(library).setLevel(logging.CRITICAL + 1)


class _Server:
    """It runs in a thread. `set` and `set_bad` also work while it is stopped or stalled."""

    def __init__(self, values, units=None):
        self.values, self.units = dict(values), units or {}
        self.port = 0
        self._loop = None
        self._going = threading.Event()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            self._loop.set_exception_handler(lambda *_: None)
            self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
            self._thread.start()
            self.run(self._listen())

    def stop(self):
        if self._loop is not None:
            self.resume()
            self.run(self._end())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()
            self._loop = None

    def stall(self):
        """Block the server's thread. What it is asked meanwhile, it answers late, on `resume`."""
        stalled, self._going = threading.Event(), threading.Event()
        self._loop.call_soon_threadsafe(lambda going: (stalled.set(), going.wait()), self._going)
        assert stalled.wait(30)

    def resume(self):
        self._going.set()

    def run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(60)

    async def _end(self):
        await asyncio.sleep(0.02)  # to accept what queued up in a stall, so that it is closed too
        await self._shut_down()
        while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=0.05)
        await asyncio.sleep(0)

    def _tag(self, name, **place):
        unit = {"unit": self.units[name]} if isinstance(self.units.get(name), str) else {}
        return {"name": name, **unit, **place}


class ModbusServer(_Server):
    """Each value is a float64 in four holding registers, so it comes back exactly.

    `words` holds every register by (device id, function code, address); the rest are unmapped.
    `exceptions` gives such a place an exception code. `requests` has the bytes of each request.
    """

    def __init__(self, values, units=None):
        super().__init__(values, units)
        self.words, self.exceptions, self.requests = {}, {}, []
        self.tamper = lambda response: response
        self.set(values)

    @property
    def source(self):
        tags = [self._tag(name, register=40001 + 4 * at) for at, name in enumerate(self.values)]
        layout = {"type": "float64", "word_order": "high_first"}
        return {"modbus": f"{HOST}:{self.port}", **layout, "tag": tags}

    def set(self, values):
        assert values.keys() <= self.values.keys()
        self.values.update(values)
        self.put(0, struct.pack(f">{len(self.values)}d", *self.values.values()))

    def set_bad(self, name):
        """Until the next `set` of that name."""
        self.set({name: math.nan})

    def put(self, address, raw, function=3, device=1):
        words = struct.unpack(f">{len(raw) // 2}H", raw)
        # A new dict, so that no request sees half of a change.
        self.words = self.words | {
            (device, function, address + at): word for at, word in enumerate(words)
        }

    async def _listen(self):
        def device(number):
            async def fill(function, start, address, count, registers, _):
                words = self.words
                for at in range(address, address + count):
                    place = (number, function, at)
                    if place in self.exceptions or place not in words:
                        return ExcCodes(self.exceptions.get(place, 2))
                    registers[at - start] = words[place]
                return None

            data = SimData(0, values=[0] * 2_200, datatype=DataType.REGISTERS)
            return SimDevice(number, [data], action=fill)

        def trace(sending, packet):
            if sending:
                return self.tamper(packet)
            self.requests.append(packet)
            return packet

        devices = [device(1), device(2)]
        self._server = ModbusTcpServer(devices, address=(HOST, self.port), trace_packet=trace)
        await self._server.serve_forever(background=True)
        self.port = self._server.transport.sockets[0].getsockname()[1]

    async def _shut_down(self):
        await self._server.shutdown()


class OpcUaServer(_Server):
    """Each value is a Double, `nsu=urn:test:plc;s=NAME`, with its unit as EngineeringUnits.

    `policies` are names of `ua.SecurityPolicyType`, and `identity` the paths of the server's
    certificate and key. With `login`, a user name and password, nobody else gets in. With
    `trusted`, a set of certificates as DER, no other client does. `source` has none of these.
    `reads` has the parameters of each Read, and `logins` each user name and password tried.
    """

    def __init__(
        self,
        values,
        units=None,
        *,
        policies=("NoSecurity",),
        identity=None,
        login=None,
        trusted=None,
    ):
        super().__init__(values, units)
        self.policies, self.identity, self.login, self.trusted = policies, identity, login, trusted
        self.namespaces = [NAMESPACE]
        self.reads, self.logins = [], []
        self._bad = {}

    @property
    def source(self):
        tags = [self._tag(name, node=f"nsu={NAMESPACE};s={name}") for name in self.values]
        return {"opcua": f"opc.tcp://{HOST}:{self.port}/plc", "tag": tags}

    def set(self, values):
        assert values.keys() <= self.values.keys()
        self.values = self.values | values
        self._bad = {name: code for name, code in self._bad.items() if name not in values}

    def set_bad(self, name, status="BadSensorFailure"):
        """Until the next `set` of that name. The last value stays, as in many real servers."""
        self._bad = self._bad | {name: status}

    def _value(self, node, _):
        name = node.Identifier
        value = self.values[name]
        return ua.DataValue(
            value if isinstance(value, ua.Variant) else ua.Variant(float(value)),
            ua.StatusCode(self._bad.get(name, "Good")),
        )

    def _get_user(self, iserver, username=None, password=None, certificate=None):
        self.logins.append((username, password))
        return User(UserRole.User) if self.login in (None, (username, password)) else None

    async def _validate(self, certificate, description):
        if self.trusted is not None and certificate.public_bytes(Encoding.DER) not in self.trusted:
            raise ServiceError(ua.StatusCodes.BadCertificateUntrusted)

    async def _listen(self):
        server = self.server = Server(user_manager=SimpleNamespace(get_user=self._get_user))
        await server.init()
        server.disable_clock()
        server.set_endpoint(f"opc.tcp://{HOST}:{self.port}/plc")
        server.set_security_policy([ua.SecurityPolicyType[name] for name in self.policies])
        token = ua.UserNameIdentityToken if self.login else ua.AnonymousIdentityToken
        server.set_identity_tokens([token])
        server.set_certificate_validator(self._validate)
        if self.identity:
            await server.load_certificate(self.identity[0])
            await server.load_private_key(self.identity[1])
        indices = {uri: await server.register_namespace(uri) for uri in self.namespaces}
        for name, value in self.values.items():
            node_id = ua.NodeId(name, indices[NAMESPACE])
            first = value if isinstance(value, ua.Variant) else 0.0
            node = await server.nodes.objects.add_variable(
                node_id, ua.QualifiedName(name, indices[NAMESPACE]), first
            )
            server.set_attribute_value_callback(node_id, self._value)
            if unit := self.units.get(name):
                if isinstance(unit, str):
                    unit = ua.EUInformation(DisplayName=ua.LocalizedText(unit))
                unit_id = ua.NodeId(f"{name}.unit", indices[NAMESPACE])
                await node.add_property(unit_id, "0:EngineeringUnits", unit)
        server.subscribe_server_callback(
            CallbackType.PreRead, lambda event, _: self.reads.append(event.request_params)
        )
        await server.start()
        self.port = server.bserver.port

    async def _shut_down(self):
        await self.server.stop()
