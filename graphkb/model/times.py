"""Times are whole microseconds since 1970, UTC: the graph engine drops time zones, and integers have none."""

import time
from datetime import UTC, datetime, timedelta

SECOND = 1_000_000
DAY = 86_400 * SECOND
NEVER = 1 << 62

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def now() -> int:
    return time.time_ns() // 1000


def from_datetime(moment: datetime) -> int:
    """Convert a datetime to microseconds. One without a zone is taken as local."""
    return ((moment if moment.tzinfo else _local(moment)).astimezone(UTC) - _EPOCH) // timedelta(microseconds=1)


def to_datetime(moment: int) -> datetime:
    return _EPOCH + timedelta(microseconds=moment)


def iso(moment: int, precision: str = "seconds") -> str:
    return to_datetime(moment).isoformat(timespec=precision).replace("+00:00", "Z")


def local_iso(moment: int) -> str:
    return _local(to_datetime(moment)).isoformat(timespec="seconds")


def local_day(moment: int) -> str:
    return local_iso(moment)[:10]


def _local(moment: datetime) -> datetime:
    try:
        return moment.astimezone()
    except OSError:  # Windows knows no zone before 1970 or after 3000, so today's offset stands in
        zone = datetime.now().astimezone().tzinfo
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
