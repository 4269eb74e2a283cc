"""Rule sets: limits by kind of bearing and kind of condition, each with its source."""

from functools import cache, lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from shaftwright.errors import InputError
from shaftwright.files.text import listed, name_key, quoted, read_text
from shaftwright.mechanics.file_part import FilePart
from shaftwright.mechanics.limits import QUANTITIES, Limit
from shaftwright.mechanics.parts import Lining, Lubricant, Note, Role, tables
from shaftwright.resources import ASSETS

SOCIETIES = ("ClassNK", "LR", "DNV", "ABS", "BV")
USUAL = "usual"

ConditionKind = Literal["cold", "hot", "running", "manoeuvring"]
"""Cold and hot are at rest."""

_OF_THE_SHAFT = frozenset(("aft stern", "forward stern", "bracket", "intermediate"))
_ROLES_IN_SHORT = {_OF_THE_SHAFT: "not gear or main", _OF_THE_SHAFT | {"main"}: "not gear"}


def _as_words(value: Any) -> Any:
    words = [value] if isinstance(value, str) else value
    if not isinstance(words, list | tuple):
        return value
    return [name_key(word) if isinstance(word, str) else word for word in words]


_OneOrMore = BeforeValidator(_as_words)


class Rule(Limit):
    """A limit, and where it applies. A key that is left out does not restrict it."""

    per: Literal["metre of stroke", "radial clearance over length"] | None = None
    """What the bounds are multiplied by."""
    aftmost: bool | None = None
    """The bearing next to the propeller."""
    single_stern_bearing: bool | None = None
    role: Annotated[tuple[Role, ...], _OneOrMore] = ()
    lining: Annotated[tuple[Lining, ...], _OneOrMore] = ()
    lubricant: Annotated[tuple[Lubricant, ...], _OneOrMore] = ()
    when: Annotated[tuple[ConditionKind, ...], _OneOrMore] = ()
    unless_film: bool = False
    """Not where a limit on the bearing's film takes its place."""
    confirmed: bool = False
    """Whether the figure was read in a copy of its source."""

    @model_validator(mode="after")
    def _has_its_place(self) -> Self:
        if self.bearing or self.condition:
            raise ValueError("a rule names no bearing or condition of a line. Use role and when.")
        of_bearings = self.role or self.lining or self.lubricant or self.aftmost is not None
        by_bearing = QUANTITIES[self.quantity].place.startswith("bearing")
        if not by_bearing and (of_bearings or self.per == "radial clearance over length"):
            raise ValueError(
                f"{self.quantity} is not taken at a bearing. Remove the bearing's keys."
            )
        return self

    @property
    def bearings_in_words(self) -> str:
        kinds = [
            {True: "aftmost", False: "not the aftmost", None: ""}[self.aftmost],
            _ROLES_IN_SHORT.get(frozenset(self.role)) or " or ".join(self.role),
            *(" or ".join(words) for words in (self.lining, self.lubricant)),
            "single stern bearing" * bool(self.single_stern_bearing),
        ]
        by_bearing = QUANTITIES[self.quantity].place.startswith("bearing")
        return "; ".join(filter(None, kinds)) or ("all" if by_bearing else "–")

    @property
    def conditions_in_words(self) -> str:
        return (", ".join(self.when) or "all") + ", unless its film is checked" * self.unless_film


@lru_cache(maxsize=1024)
def limit_of(rule: Rule, bearing: str | None = None, factor: float = 1) -> Limit:
    """The rule at one bearing or everywhere. Scaled bounds are rounded to three decimals."""
    low, high = (
        bound if factor == 1 or not bound else round(bound * factor, 3) or bound * factor
        for bound in (rule.low, rule.high)
    )
    source = f"{'Confirmed' if rule.confirmed else 'Unconfirmed'}: {rule.source or 'no source'}"
    return Limit(quantity=rule.quantity, bearing=bearing, low=low, high=high, source=source[:2000])


class RuleSet(FilePart):
    """A class society's limits, or a yard's own. `RuleSet.read(path)` reads a rule file.

    Parameters
    ----------
    name, note : str
    synthetic : bool
        Marks invented figures.
    limits : list of dict
        In a file: `[[limit]]`. Of each quantity, the first that fits a bearing and a condition
        holds. The guide to the class rules lists the keys.
    with_usual_limits : bool
        Whether the usual limits fill in where the set says nothing of a quantity at a bearing.
    not_checked : list of str
        What the rules ask beyond these limits. Every verdict lists it.

    Examples
    --------
    >>> own = sw.RuleSet(name="Yard", limits=[{"quantity": "stress_MPa", "high": 5}])
    >>> line = sw.example_line("simple").changed(rule_set=own)
    >>> [check.title for check in line.solve().check() if not check.passed]
    ['Largest bending stress']
    """

    with_usual_limits: bool = True
    not_checked: tuple[Note, ...] = Field(default=(), max_length=100)
    limits: tuple[Rule, ...] = tables("limit", 1000)

    @model_validator(mode="after")
    def _has_limits(self) -> Self:
        if not self.limits:
            raise ValueError("a rule set needs a [[limit]]. Add one.")
        return self


def society(name: str) -> str | None:
    """The society that `name` spells."""
    return next((known for known in SOCIETIES if name_key(known) == name_key(name)), None)


def is_rule_file(name: str | None) -> bool:
    return (name or "").casefold().endswith(".toml")


def supplied_text(name: str) -> str:
    """The file of a society's rules, or of the usual limits."""
    known = USUAL if name_key(name) == USUAL else society(name)
    if known is None:
        raise InputError(f"There are no rules {quoted(name)}. Use {listed([*SOCIETIES, USUAL])}.")
    return read_text(ASSETS / "limits" / f"{known.lower()}.toml")


@cache
def supplied(name: str) -> RuleSet:
    return RuleSet.from_toml(supplied_text(name), name)


@lru_cache(maxsize=16)
def with_true_sources(own: RuleSet) -> RuleSet:
    """A copied limit that was changed must not keep claiming its clause."""
    originals = {rule for name in (*SOCIETIES, USUAL) for rule in supplied(name).limits}
    cited = {rule.source for rule in originals}

    def checked(rule: Rule) -> Rule:
        if rule.source not in cited or rule.model_copy(update={"confirmed": False}) in unconfirmed:
            return rule
        source = f"changed in '{own.name}' from {rule.source}"
        return rule.model_copy(update={"confirmed": False, "source": source})

    unconfirmed = {rule.model_copy(update={"confirmed": False}) for rule in originals}
    return own.model_copy(update={"limits": tuple(map(checked, own.limits))})
