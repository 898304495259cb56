"""A private page that sends a browser on to the dashboard.

A browser is given this file instead of the address, because every account can read a program's arguments.
"""

import html
from pathlib import Path
from urllib.parse import urlsplit

from graphkb.files import whole_file

_PAGE = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={url}">
<title>graphkb</title>
<a href="{url}">Open the dashboard</a>
"""


def write(folder: Path, url: str) -> Path:
    file = folder / f"dashboard-{urlsplit(url).port}.html"
    whole_file.write(file, _PAGE.format(url=html.escape(url)).encode())
    return file
