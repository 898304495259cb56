"""Stands in for Simple Memory Server."""

from graphkb.compat.simple.tools import PROFILE

__all__ = ["PROFILE"]
