"""Stands in for j5ed-knowledge-graph."""

from graphkb.compat.j5ed.tools import PROFILE

__all__ = ["PROFILE"]
