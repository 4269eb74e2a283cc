"""The raft on air springs: its file, its equations and its levelling."""

from shaftwright.mechanics.raft.definition import EXAMPLES, Raft, example_text

__all__ = ["EXAMPLES", "Raft", "example_text"]
