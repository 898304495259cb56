"""Where a store goes that takes over from an old server's data."""

import os
from pathlib import Path

from graphkb import config
from graphkb.errors import InvalidArgument, quote


def store_beside(old: Path, variable: str, home: Path | None = None) -> Path:
    """Beside the data that the variable points at, or beside `home`, so that two old stores stay two."""
    home = home or old
    store, written = home.with_name(f"{home.name}.graphkb"), config.setting(variable) or ""
    if not (Path(written).expanduser().is_absolute() or os.path.exists(old) or os.path.exists(store)):
        raise InvalidArgument(
            f"{variable} is the relative path {quote(written)}, which the old server took from its own install "
            f"folder. There is nothing at {old}. Set {variable} to the absolute path."
        )
    return store
