"""Polling a Modbus TCP controller, with function codes 3 and 4 alone."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from pymodbus.client import ModbusTcpClient
from pymodbus.exceptions import ModbusException
from pymodbus.pdu import PDUexception

from shaftwright.errors import InputError
from shaftwright.feeds.modbus_registers import Point
from shaftwright.feeds.tags import Poll
from shaftwright.files.text import listed

_MOST_REGISTERS = 125
_EXCEPTIONS = {
    1: "illegal function",
    2: "illegal data address",
    3: "illegal data value",
    4: "device failure",
    5: "still working",
    6: "device busy",
    8: "memory parity error",
    10: "gateway path unavailable",
    11: "gateway target failed to respond",
}
_WRONG_PLACE = (1, 2, 3)
_MAY_BE_ONE_REGISTER = (2, 3, 4)
_GATEWAY = (10, 11)

Block = list[Point]
"""Neighbours that one request reads, by rising address."""

# Each failure reaches the user as an error of ours.
logging.getLogger("pymodbus").setLevel(logging.CRITICAL + 1)


class ModbusController:
    def __init__(self, points: list[Point], address: str, timeout_s: float, gaps: bool) -> None:
        self._points, self._address, self._timeout_s, self._gaps = points, address, timeout_s, gaps
        self._client: ModbusTcpClient | None = None
        self._blocks: list[Block] = []

    def connect(self) -> None:
        self.close()
        url = urlsplit(f"//{self._address}")
        self._client = ModbusTcpClient(
            url.hostname or "", port=url.port or 502, timeout=self._timeout_s, retries=0
        )
        if not self._client.connect():
            raise self._lost("cannot be reached. Check the address, the port and the network")
        answers = [
            found for block in _plan(self._points, self._gaps) for found in self._fetch(block)
        ]
        refused = [
            (block, code)
            for block, code in answers
            if isinstance(code, int) and code in _WRONG_PLACE
        ]
        if refused:
            self.close()
            names = [point.name for block, _ in refused for point in block]
            (first, *_), code = refused[0]
            raise InputError(
                f"The controller at {self._address} refuses {listed(names)}: for {first.place} "
                f"it answers {_exception(code)}. Check the register, type and device_id against "
                "its tag list, and whether that list counts from 0 or from 1."
            )
        self._blocks = [block for block, _ in answers]

    def read(self) -> Poll:
        if self._client is None:
            raise self._lost("is not connected")
        start = time.monotonic()
        readings: dict[Point, float | str] = {}
        for planned in self._blocks:
            if time.monotonic() > start + self._timeout_s:
                raise self._lost(
                    f"did not give all tags within {self._timeout_s:g} s. If it is slow, raise "
                    "timeout_s"
                )
            for block, answer in self._fetch(planned, split_until=start + self._timeout_s / 2):
                first = block[0].address
                for point in block:
                    readings[point] = (
                        f"The controller answers {_exception(answer)} for {point.place}."
                        if isinstance(answer, int)
                        else point.decode(answer[point.address - first : point.end - first])
                    )
        found = [(point.name, readings[point]) for point in self._points]
        return Poll(
            [math.nan if isinstance(reading, str) else reading for _, reading in found],
            {name: reading for name, reading in found if isinstance(reading, str)},
        )

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            with suppress(Exception):
                client.close()

    def _fetch(
        self, block: Block, split_until: float = math.inf
    ) -> Iterator[tuple[Block, list[int] | int]]:
        """Registers or an exception code. A refused block is split to find the tags at fault."""
        answer = self._request(block)
        # The bits of one register stay together.
        cuts = [at for at in range(1, len(block)) if block[at].address >= block[at - 1].end]
        if answer in _MAY_BE_ONE_REGISTER and cuts and time.monotonic() < split_until:
            # The widest gap is the likeliest to be unmapped. Without one, halve the block.
            cut = max(
                cuts,
                key=lambda at: (block[at].address - block[at - 1].end, -abs(2 * at - len(block))),
            )
            yield from self._fetch(block[:cut], split_until)
            yield from self._fetch(block[cut:], split_until)
        else:
            yield block, answer

    def _request(self, block: Block) -> list[int] | int:
        client, first = self._client, block[0]
        assert client is not None
        count = block[-1].end - first.address
        read = {"holding": client.read_holding_registers, "input": client.read_input_registers}
        try:
            response = read[first.table](first.address, count=count, device_id=first.device_id)
        except (ModbusException, OSError):
            raise self._lost(
                f"has gone, or did not answer for device {first.device_id} within "
                f"{self._timeout_s:g} s. Check the controller, the network and device_id"
            ) from None
        if isinstance(response, PDUexception):
            if response.exception_code in _GATEWAY:
                raise self._lost(
                    f"answers {_exception(response.exception_code)} for device "
                    f"{first.device_id}. Check that device, its wiring and device_id"
                )
            return int(response.exception_code)
        if len(response.registers) != count:
            raise self._lost(f"sent {len(response.registers)} registers instead of {count}")
        return list(response.registers)

    def _lost(self, what: str) -> ConnectionError:
        # Only a closed socket makes sure that a late answer is never taken for the next one.
        self.close()
        return ConnectionError(f"The controller at {self._address} {what}.")


def _plan(points: list[Point], gaps: bool) -> list[Block]:
    """The fewest requests. No value is split over two, between which it might change."""
    blocks: list[Block] = []
    for point in sorted(points, key=lambda point: (point.device_id, point.table, point.address)):
        block = blocks[-1] if blocks else None
        if (
            block
            and (block[0].device_id, block[0].table) == (point.device_id, point.table)
            and point.end - block[0].address <= _MOST_REGISTERS
            and (gaps or point.address <= block[-1].end)
        ):
            block.append(point)
        else:
            blocks.append([point])
    return blocks


def _exception(code: int) -> str:
    return f"exception {code} ({_EXCEPTIONS.get(code, 'not a standard one')})"
