"""A session's record as tables. Corrected and withdrawn entries stay in them."""

import pandas as pd

from shaftwright.alignment.session.record import RecordEntry, Session


def decimals(session: Session) -> dict[str, int]:
    places = max(3, *(reading.decimals for reading in session.readings))
    return {"Value": places, "Draught [m]": 2, "Temperature [°C]": 1}


def steps_table(session: Session) -> pd.DataFrame:
    """A row for each entry."""
    titles, states = step_titles(session), _states(session)
    rows = []
    for number, entry in enumerate(session.entries, 1):
        time, draught, temperature, note = dict(entry.circumstances).values()
        when = time.isoformat(" ", "minutes")
        rows.append((number, titles[number], when, draught, temperature, states[number], note))
    columns = ["Entry", "Step", "Time", "Draught [m]", "Temperature [°C]", "State", "Note"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[3:5], float))


def values_table(session: Session) -> pd.DataFrame:
    """A row for each reading, bolt move and gap of each entry."""
    units = {reading.name: reading.unit for reading in session.readings}
    rows = []
    for number, entry in enumerate(session.entries, 1):
        for name, value in entry.values.items():
            unit = units[name] if entry.kind == "measurement" else "mm"
            rows.append((number, name, value, unit, _remark(session, entry, name)))
    return pd.DataFrame(rows, columns=["Entry", "Item", "Value", "Unit", "Remark"])


def whole_log(session: Session) -> pd.DataFrame:
    log = steps_table(session).merge(values_table(session), how="left", on="Entry")
    first = ["Entry", "Step", "Item", "Value", "Unit", "State", "Remark"]
    return log[[*first, *(column for column in log if column not in first)]]


def step_titles(session: Session) -> dict[int, str]:
    """ "Measurement 2" and the like, by entry number. Only steps that stand are counted."""
    titles, counts = {}, dict.fromkeys(("measurement", "move", "gaps"), 0)
    for number, entry in session.current():
        counts[entry.kind] += 1
        titles[number] = f"{entry.kind.capitalize()} {counts[entry.kind]}"
    for number, entry in reversed(list(enumerate(session.entries, 1))):
        titles.setdefault(number, entry.kind.capitalize())
        if entry.corrects:
            titles[entry.corrects] = titles[number]
    return titles


def _states(session: Session) -> dict[int, str]:
    states = {}
    for number, entry in enumerate(session.entries, 1):
        states[number] = "Stands"
        replaced = session.entries[entry.corrects - 1] if entry.corrects else None
        if entry.corrects and replaced and not replaced.values:
            states[entry.corrects] = f"Undone by entry {number}"
            states[number] = f"Stands, puts back entry {replaced.corrects}"
        elif entry.corrects and entry.values:
            states[entry.corrects] = f"Replaced by entry {number}"
            states[number] = f"Stands, corrects entry {entry.corrects}"
        elif entry.corrects:
            states[entry.corrects] = f"Withdrawn by entry {number}"
            states[number] = f"Withdraws entry {entry.corrects}"
    return states


def _remark(session: Session, entry: RecordEntry, name: str) -> str:
    remarks = []
    if entry.corrects and session.entries[entry.corrects - 1].values:
        old = session.entries[entry.corrects - 1].values.get(name)
        if old != entry.values[name]:
            remarks.append("added" if old is None else f"was {old:g}")
    if name in entry.confirmed:
        remarks.append("confirmed")
    if name in entry.sheets:
        remarks.append(f"from {entry.sheets[name]}")
    if name in entry.advised:
        remarks.append(f"{entry.advised_by} advised {entry.advised[name]:+.2f}")
    return "; ".join(remarks)
