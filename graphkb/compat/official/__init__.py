"""Stands in for the MCP reference memory server."""

from graphkb.compat.official.tools import PROFILE

__all__ = ["PROFILE"]
