"""The shaft line: its file, its equations and its solution."""

from shaftwright.mechanics.line.definition import (
    EXAMPLES,
    STARTING_POINTS,
    ShaftLine,
    example_line,
    example_text,
)

__all__ = ["EXAMPLES", "STARTING_POINTS", "ShaftLine", "example_line", "example_text"]
