"""Reading the tags' nodes in an open OPC UA session, and checking them first."""

import math
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from asyncua import Client, ua

from shaftwright.errors import InputError
from shaftwright.feeds.opcua_settings import OpcUaTag, split_node
from shaftwright.feeds.tags import Poll
from shaftwright.files.text import listed, name_key, quoted
from shaftwright.files.units import convert, find_unit

_IDS = ua.ObjectIds
_STATE = _IDS.Server_ServerStatus_State
_LIMITS = (
    _IDS.Server_ServerCapabilities_OperationLimits_MaxNodesPerRead,
    _IDS.Server_ServerCapabilities_OperationLimits_MaxNodesPerTranslateBrowsePathsToNodeIds,
)
_UNKNOWN = "the server has no such node. Copy its id from the controller's tag list"
_UNREADABLE = "it may not be read. Give this login the right to read it"
_NOT_A_NUMBER = "it does not hold a single number. Name a variable that does"
_WRONG_NODE = {
    "BadNodeIdUnknown": _UNKNOWN,
    "BadNodeIdInvalid": _UNKNOWN,
    "BadAttributeIdInvalid": _NOT_A_NUMBER,
    "BadNotReadable": _UNREADABLE,
    "BadUserAccessDenied": _UNREADABLE,
    "BadSecurityModeInsufficient": "it is read only with encryption. Add certificates to [source]",
}
# The built-in types from String to DataValue, as opposed to the numbers before them.
_NOT_NUMERIC = [ua.NodeId(ua.Int32(number)) for number in range(_IDS.String, _IDS.DataValue + 1)]
# A unit's id spells its UNECE code, which holds when its name is missing or in another language.
_UNECE = {
    "BAR": "bar", "MBR": "mbar", "PAL": "Pa", "KPA": "kPa", "MPA": "MPa", "PS": "psi",
    "CEL": "°C", "FAH": "°F", "KEL": "K", "RPM": "rpm", "M46": "rpm", "HTZ": "Hz",
    "NEW": "N", "B47": "kN", "KGM": "kg", "TNE": "t", "MMT": "mm", "C16": "mm/s",
    "P1": "%", "VLT": "V", "4K": "mA",
}  # fmt: skip
_UNIT_IDS = {int.from_bytes(code.encode()): symbol for code, symbol in _UNECE.items()}
_FAULTS_SHOWN = 5


class NotRunning(Exception):
    """The server answers, but its values are not those of the plant."""


class Nodes:
    def __init__(self, client: Client, tags: Sequence[OpcUaTag]) -> None:
        self._client, self._tags = client.uaclient, tags
        self._nodes: list[ua.NodeId] = []
        self._per_read = self._per_translation = 1

    async def check(self) -> None:
        """Find each tag's node. A reading that is bad for now is no fault of the feed file."""
        # A server that is still starting may not have its nodes yet, so its state comes first.
        standard = [_node(0, number) for number in (_STATE, _IDS.Server_NamespaceArray, *_LIMITS)]
        state, namespaces, *limits = map(_good, await self._read(standard))
        _require_running(state)
        self._per_read, self._per_translation = (int(limit or 1_000) for limit in limits)
        self._nodes = [_resolve(tag, namespaces or []) for tag in self._tags]
        values = await self._read(self._nodes)
        types = await self._read(self._nodes, ua.AttributeIds.DataType)
        faults = [
            f"Tag {quoted(tag.name)}, node {quoted(tag.node)}: {fault}."
            for tag, value, kind, unit in zip(
                self._tags, values, types, await self._units(), strict=True
            )
            if (fault := _node_fault(value, _good(kind)) or unit_fault(tag, unit))
        ]
        if faults:
            more = len(faults) - _FAULTS_SHOWN
            rest = [f"More tags have faults: {more}."] if more > 0 else []
            raise InputError(" ".join(faults[:_FAULTS_SHOWN] + rest))

    async def poll(self) -> Poll:
        *results, state = await self._read([*self._nodes, _node(0, _STATE)])
        _require_running(_good(state))
        poll = Poll([])
        for tag, result in zip(self._tags, results, strict=True):
            value = _good(result)
            if isinstance(value, int | float) and math.isfinite(value):
                poll.values.append(float(value))
                continue
            poll.values.append(math.nan)
            if not (status := _status(result)).startswith("Good"):
                problem = f"The server gives the quality {status}."
            elif value is None:
                problem = "The server gives no value."
            else:
                problem = f"The server gives {quoted(value)}, which is not a reading."
            poll.problems[tag.name] = problem
        return poll

    async def _read(
        self, nodes: list[ua.NodeId], attribute: ua.AttributeIds = ua.AttributeIds.Value
    ) -> list[ua.DataValue]:
        results: list[ua.DataValue] = []
        for start in range(0, len(nodes), self._per_read):
            chunk = nodes[start : start + self._per_read]
            # An age of 0 asks for the device's value, not one from the server's cache.
            request = ua.ReadParameters(MaxAge=ua.Double(0))
            request.NodesToRead = [ua.ReadValueId(node, ua.UInt32(attribute)) for node in chunk]
            results += await self._client.read(request)
            if len(results) != start + len(chunk):
                raise ua.UaStatusCodeError(ua.StatusCodes.BadUnknownResponse)
        return results

    async def _units(self) -> list[str | None]:
        """Each node's EngineeringUnits, where it has them."""
        forward: Any = {"IsInverse": False, "TargetName": ua.QualifiedName("EngineeringUnits")}
        step = ua.RelativePathElement(_node(0, _IDS.HasProperty), **forward)
        paths = [ua.BrowsePath(node, ua.RelativePath([step])) for node in self._nodes]
        found: list[ua.BrowsePathResult] = []
        for start in range(0, len(paths), self._per_translation):
            chunk = paths[start : start + self._per_translation]
            try:
                found += await self._client.translate_browsepaths_to_nodeids(chunk)
            except ua.uaerrors.BadServiceUnsupported:
                return [None] * len(paths)
        targets = {at: path.Targets[0].TargetId for at, path in enumerate(found) if path.Targets}
        nodes = [_node(node.NamespaceIndex, node.Identifier) for node in targets.values()]
        units = dict(zip(targets, map(_good, await self._read(nodes)), strict=True))
        return [_unit_name(units.get(at)) for at in range(len(paths))]


def status_name(code: int) -> str:
    """Without the low bits, which only say such things as "at its upper limit"."""
    return ua.StatusCode(ua.UInt32(code & 0xFFFF0000)).name


def unit_fault(tag: OpcUaTag, stated: str | None) -> str | None:
    """The node's unit is that of its own number, and the tag's is that after scale and offset."""
    if not (tag.check_unit and tag.unit and stated) or name_key(tag.unit) == name_key(stated):
        return None
    ours, theirs = find_unit(tag.unit), find_unit(stated)
    if ours and theirs and ours.kind == theirs.kind:
        factor, shift = theirs.size / ours.size, convert(0.0, stated, tag.unit)
        # A scale may hold a gauge's correction as well as the conversion.
        slack = 1e-9 if abs(tag.scale) == 1 else 0.1
        agrees = (math.isclose(factor, 1) and not shift) or (
            math.isclose(abs(tag.scale), factor, rel_tol=slack)
            and (not shift or math.isclose(tag.offset, shift, rel_tol=0.1))
        )
    else:
        agrees = abs(tag.scale) != 1  # such as from a transmitter's mA to bar
    if agrees:
        return None
    return (
        f"the server gives it in {quoted(stated)}, not {quoted(tag.unit)}. Use the server's unit, "
        "or a scale that converts it. If the server's unit is wrong, add check_unit = false"
    )


def _unit_name(unit: object) -> str | None:
    if not isinstance(unit, ua.EUInformation):
        return None
    shown = (unit.DisplayName.Text or "").strip()
    name = shown if find_unit(shown) else _UNIT_IDS.get(unit.UnitId, shown)
    return None if name in ("", "-", "1") else name


def _node_fault(result: ua.DataValue, data_type: object) -> str | None:
    if fault := _WRONG_NODE.get(_status(result)):
        return fault
    value = _good(result)
    wrong = data_type in _NOT_NUMERIC if value is None else not isinstance(value, int | float)
    return _NOT_A_NUMBER if wrong else None


def _resolve(tag: OpcUaTag, namespaces: list[str]) -> ua.NodeId:
    namespace, identifier = split_node(tag.node)
    if isinstance(namespace, int):
        return _node(namespace, identifier)
    for uri in (namespace, unquote(namespace)):
        if uri in namespaces:
            return _node(namespaces.index(uri), identifier)
    raise InputError(
        f"Tag {quoted(tag.name)}: the server has no namespace {quoted(namespace)}. Use one of "
        f"{listed(namespaces)}."
    )


def _node(namespace: int, identifier: Any) -> ua.NodeId:
    return ua.NodeId(identifier, ua.Int16(namespace))


def _status(result: ua.DataValue) -> str:
    return "Good" if result.StatusCode is None else status_name(result.StatusCode.value)


def _good(result: ua.DataValue) -> Any:
    """Its value, or None if its quality is Bad or Uncertain."""
    good = result.StatusCode is None or result.StatusCode.is_good()
    return result.Value.Value if good and result.Value is not None else None


def _require_running(state: int | None) -> None:
    if state not in (None, ua.ServerState.Running):
        names = {member.value: member.name for member in ua.ServerState}
        raise NotRunning(names.get(state, "Unknown"))
