"""A prefix in an S3 bucket. Its errors never repeat what the service or the client said, which may hold a key."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from graphkb.errors import Error
from graphkb.store.preferences import Preferences

CHECK_SECONDS = 2
TRANSFER_SECONDS = 30  # of silence, not in all

_ABSENT = ("NoSuchKey", "404", "NotFound")
_LOST_RACE = ("PreconditionFailed", "ConditionalRequestConflict", "412", "409")
_KEYS = "Check sync_access_key and sync_secret_key, and that they may list, read and write there."


class SyncError(Error):
    """A transfer could not be made. Local work is unaffected."""


class Offline(SyncError):
    """The service did not answer, or failed."""


class Refused(SyncError):
    """The settings do not lead to a bucket that may be used."""


class BadLog(SyncError):
    """A segment is missing, damaged or not understood."""


class Object(NamedTuple):
    data: bytes
    tag: str


def address(chosen: Preferences) -> str:
    """Where the settings lead, for people."""
    host = chosen.sync_endpoint_url.rpartition("@")[2].rpartition("//")[2].partition("?")[0].rstrip("/")
    return f"s3://{chosen.sync_bucket}/{_folder(chosen)}" + (f" at {host}" if host else "")


class Bucket:
    def __init__(self, chosen: Preferences, seconds: int = TRANSFER_SECONDS) -> None:
        self.address = address(chosen)
        self._name, self._prefix = chosen.sync_bucket, _folder(chosen)
        if not self._name:
            raise Refused("No bucket is set. Run: graphkb sync setup")
        if bool(chosen.sync_access_key) != bool(chosen.sync_secret_key):
            raise Refused("Only one of sync_access_key and sync_secret_key is set. Set both with graphkb config.")
        try:
            import boto3  # noqa: F401
        except ImportError:
            raise Refused("Syncing needs boto3. Install graphkb with its extra s3, or run: pip install boto3") from None
        with self._asking():
            self._client = _client(
                chosen.sync_endpoint_url, chosen.sync_region, chosen.sync_access_key, chosen.sync_secret_key, seconds
            )

    def get(self, name: str) -> Object | None:
        with self._asking(*_ABSENT):
            found = self._client.get_object(**self._at(name))
            return Object(found["Body"].read(), found["ETag"])
        return None

    def label(self, name: str) -> str | None:
        """What it was put with, or None if it is not there."""
        with self._asking(*_ABSENT):
            metadata = self._client.head_object(**self._at(name))["Metadata"]
            return str({key.lower(): value for key, value in metadata.items()}.get("label", ""))
        return None

    def put(self, name: str, data: bytes, *, label: str = "", over: Object | None = None) -> bool:
        """False, with nothing written, if something is there other than `over`."""
        condition = {"IfMatch": over.tag} if over else {"IfNoneMatch": "*"}
        with self._asking(*_LOST_RACE):
            self._client.put_object(**self._at(name), Body=data, Metadata={"label": label or "none"}, **condition)
            return True
        return False

    def names(self, under: str, after: str = "", most: int | None = None) -> list[str]:
        start = {"StartAfter": self._prefix + after} if after else {}
        with self._asking():
            pages = self._client.get_paginator("list_objects_v2").paginate(
                Bucket=self._name, Prefix=self._prefix + under, PaginationConfig={"MaxItems": most}, **start
            )
            return sorted(each["Key"][len(self._prefix) :] for page in pages for each in page.get("Contents", ()))

    def _at(self, name: str) -> dict[str, str]:
        return {"Bucket": self._name, "Key": self._prefix + name}

    @contextmanager
    def _asking(self, *expected: str) -> Iterator[None]:
        from botocore import exceptions as boto
        from urllib3.exceptions import HTTPError

        offline = "Local work is kept, and is sent when it answers again. If this lasts, check sync_endpoint_url."
        try:
            yield
        except boto.ClientError as error:
            code = re.sub(r"\W", "", str(error.response.get("Error", {}).get("Code")))[:40]
            status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
            if code in expected:
                return
            if status == 501:
                raise Refused(f"{self.address} lacks conditional writes. Use a service that has them.") from None
            if status >= 500 or status in (408, 429):
                raise Offline(f"{self.address} failed with {status}. {offline}") from None
            remedy = "Create the bucket, or correct sync_bucket." if code == "NoSuchBucket" else _KEYS
            raise Refused(f"{self.address} answered {code}. {remedy}") from None
        except (boto.NoCredentialsError, boto.PartialCredentialsError):
            raise Refused(f"There are no keys for {self.address}. Run: graphkb sync setup") from None
        except (boto.ConnectionError, boto.HTTPClientError, boto.IncompleteReadError, HTTPError, OSError):
            raise Offline(f"{self.address} cannot be reached. {offline}") from None
        except (boto.BotoCoreError, ValueError) as error:
            raise Refused(
                f"{self.address} cannot be used ({type(error).__name__}). "
                "Check sync_bucket, sync_region, the keys, and that sync_endpoint_url begins with https://."
            ) from None


def _folder(chosen: Preferences) -> str:
    return f"{prefix}/" if (prefix := chosen.sync_prefix.strip("/")) else ""


@lru_cache(maxsize=8)
def _client(endpoint: str, region: str, access_key: str, secret_key: str, seconds: int) -> Any:
    import boto3
    from botocore.config import Config

    if not (log := logging.getLogger("botocore")).level:
        log.setLevel(logging.WARNING)  # its debug lines hold the access key, and what is sent
    if endpoint and urlsplit(endpoint).scheme not in ("http", "https"):
        raise ValueError
    options = Config(
        connect_timeout=min(seconds, 5),
        read_timeout=seconds,
        retries={"total_max_attempts": 1 if seconds <= CHECK_SECONDS else 2, "mode": "standard"},
        s3={"addressing_style": "path" if endpoint else "auto"},
        # Segments have their own, and many services other than Amazon's refuse these.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    return boto3.Session(access_key or None, secret_key or None).client(
        "s3", endpoint_url=endpoint or None, region_name=region or ("us-east-1" if endpoint else None), config=options
    )
