"""Reads what a picture holds."""

import json
import re
from pathlib import Path


def source(picture):
    return Path(picture.path).read_text(encoding="utf-8")


def drawn(picture):
    """The page's nodes by their labels."""
    data = json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', source(picture))[1])
    return {node["label"]: node for node in data["nodes"]}
