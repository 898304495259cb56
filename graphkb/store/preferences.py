"""What a store's owner has set with `graphkb config`. Secrets are in a file of their own, which only they can read."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationError

from graphkb import config
from graphkb.errors import InvalidArgument, quote
from graphkb.files import whole_file
from graphkb.model.deferred import Deferred
from graphkb.model.limits import MEMORY_BYTES
from graphkb.store.disk.locks import Lock

FILE_NAME = "config.json"
SECRETS_FILE_NAME = "secrets.json"
SECRETS = ("sync_access_key", "sync_secret_key")

_MASK = "****"
_SHORTEST_HINTED = 8


class Preferences(Deferred):
    model_config = ConfigDict(allow_inf_nan=False, str_strip_whitespace=True)

    mask_credentials: bool = Field(default=True, description="Whether keys and passwords are masked before storing")
    default_source: str = Field(
        default="", max_length=200, description="The author of entries when HKB_SOURCE is not set"
    )
    max_entry_size: int = Field(default=MEMORY_BYTES, gt=0, le=MEMORY_BYTES, description="The most bytes in an entry")
    route_confidence_threshold: float = Field(
        default=0.6, ge=0, le=1, description="The score at which an entry is routed"
    )
    rg_weight: float = Field(default=0.5, ge=0, description="The weight of literal matches in a search of entries")
    bm25_weight: float = Field(default=0.5, ge=0, description="The weight of whole words in a search of entries")
    recency_half_life_days: int = Field(default=180, gt=0, description="How fast an entry's age counts against it")
    sync_enabled: bool = Field(default=False, description="Whether the store is synced")
    sync_bucket: str = Field(default="", description="The S3 bucket")
    sync_prefix: str = Field(default="graphkb/", description="The folder in the bucket")
    sync_region: str = Field(default="", description="The bucket's region")
    sync_endpoint_url: str = Field(default="", description="The address of a service other than Amazon's")
    sync_interval: int = Field(default=60, gt=0, description="Seconds between syncs in the background")
    sync_squash_threshold: int = Field(default=20, gt=0, description="Accepted, and without effect")
    sync_access_key: str = Field(default="", repr=False, description="A secret")
    sync_secret_key: str = Field(default="", repr=False, description="A secret")

    def masked(self) -> dict[str, Any]:
        """A short secret gives no hint, since four characters would be most of it."""
        values = self.model_dump()
        hints = {name: values[name][-4:] if len(values[name]) >= _SHORTEST_HINTED else "" for name in SECRETS}
        return values | {name: _MASK + hints[name] if values[name] else "(not set)" for name in SECRETS}


def read(store: Path, trying: Mapping[str, Any] | None = None) -> Preferences:
    """A secret in the environment wins over the file's. `trying` is taken as if it had been written."""
    given = {
        name: value
        for prefix in ("HKB_", "GRAPHKB_")
        for name in SECRETS
        if (value := config.setting(prefix + name.upper()))
    }
    saved = _file(store / FILE_NAME) | _file(store / SECRETS_FILE_NAME)
    return _checked({**saved, **(trying or {}), **given}, "" if trying else f" in {store / FILE_NAME}")


def write(store: Path, changes: Mapping[str, Any], *, only_unset: bool = False) -> Preferences:
    """Values may be text, as they are typed. `None` goes back to the default."""
    for name in changes:
        require_known(name)
    typed = _checked({name: value for name, value in changes.items() if value is not None}, "").model_dump()
    with Lock(store / f"{FILE_NAME}.lock"):
        for path, is_secret in ((store / FILE_NAME, False), (store / SECRETS_FILE_NAME, True)):
            before = _file(path)
            mine = [name for name in changes if (name in SECRETS) == is_secret and not (only_unset and name in before)]
            if mine:
                after = before | {name: typed[name] for name in mine}
                _replace(path, {name: value for name, value in after.items() if changes.get(name, ...) is not None})
    return read(store)


def require_known(name: str) -> None:
    if name not in Preferences.model_fields:
        raise InvalidArgument(f"There is no setting {quote(name)}. They are {', '.join(Preferences.model_fields)}.")


def _checked(values: Mapping[str, Any], where: str) -> Preferences:
    try:
        return Preferences.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        shown = "that" if name in SECRETS else quote(problem["input"])
        cause = problem["msg"].replace("Input should", "it should")
        raise InvalidArgument(f"{name}{where} cannot be {shown}: {cause}. Set it with graphkb config.") from None


def _file(path: Path) -> dict[str, Any]:
    try:
        values = json.loads(path.read_bytes() or "{}")
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise InvalidArgument(f"{path} is not JSON ({error}). Mend it, or delete it to use the defaults.") from None
    if not isinstance(values, dict):
        raise InvalidArgument(f"{path} does not hold a JSON object. Mend it, or delete it to use the defaults.")
    return values


def _replace(path: Path, values: Mapping[str, Any]) -> None:
    with whole_file.draft(path) as draft:
        draft.write_bytes(json.dumps(values, indent=2).encode() + b"\n")
