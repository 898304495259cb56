"""Describes a text so that it can be found again.

A fingerprint confirms a right guess to whoever can use it. So that of a text which could be guessed has a key.
"""

import hashlib
import re
import secrets
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from graphkb.redaction import credentials

_LONG_WORD = re.compile(r"[A-Za-z0-9+/_-]{24,}")
_BLOCK = 1 << 18
_FACTOR = 0x9E3779B97F4A7C15


class Fingerprint(NamedTuple):
    """What finds a text again without holding it. The sieve picks a few places, and the digest decides."""

    size: int
    sieve: int
    salt: str
    digest: str

    @classmethod
    def of(cls, folded: str, key: bytes = b"") -> Self:
        data, salt = folded.encode(), secrets.token_hex(16)
        return cls(len(data), int(_sieves(data, len(data))[0]) ^ _pad(salt, key), salt, _digest(data, salt, key))

    def find(self, data: bytes, key: bytes = b"") -> str | None:
        tried, sieve = set(), self.sieve ^ _pad(self.salt, key)
        for start in range(0, len(data) - self.size + 1, _BLOCK):
            block = data[start : start + _BLOCK + self.size - 1]
            for at in (_sieves(block, self.size) == sieve).nonzero()[0].tolist():
                if (candidate := block[at : at + self.size]) not in tried:
                    if _digest(candidate, self.salt, key) == self.digest:
                        return candidate.decode()
                    tried.add(candidate)
        return None


def is_unguessable(text: str) -> bool:
    """Tell whether the text has a long word that a machine drew."""
    return any(credentials.looks_random(word) and len(set(word.lower())) >= 12 for word in _LONG_WORD.findall(text))


def around_long_words(text: str, sought: Sequence[Fingerprint]) -> str:
    """Return the parts of a text where these unguessable ones could stand, which are mostly few."""
    if not sought:
        return ""
    margin, parts, done = max(each.size for each in sought), [], 0
    for word in _LONG_WORD.finditer(text):
        parts.append(text[max(word.start() - margin, done) : word.end() + margin])
        done = word.end() + margin
    return "".join(parts)


def seal(text: str, key: bytes) -> str:
    """Return what lets the key's owner know a whole text again."""
    return hashlib.blake2b(text.encode(errors="replace"), key=key, digest_size=8).hexdigest()


def key_id(key: bytes) -> str:
    return hashlib.blake2b(key, digest_size=6).hexdigest()


def _pad(salt: str, key: bytes) -> int:
    """Hide the sieve, which alone would rule out most wrong guesses."""
    return int.from_bytes(hashlib.blake2b(salt.encode(), key=key, digest_size=2).digest()) if key else 0


def _digest(data: bytes, salt: str, key: bytes) -> str:
    if key:
        return hashlib.blake2b(salt.encode() + data, key=key, digest_size=16).hexdigest()
    return hashlib.scrypt(data, salt=salt.encode(), n=1 << 12, r=8, p=1, dklen=16).hex()


def _sieves(data: bytes, size: int) -> Any:
    """Return sixteen bits of a rolling hash, for each run of `size` bytes."""
    import numpy

    def powers(factor: int, count: int) -> Any:
        return numpy.cumprod(numpy.full(count, factor, "u8"))

    sums = numpy.zeros(len(data) + 1, "u8")
    numpy.cumsum(numpy.frombuffer(data, "u1") * powers(_FACTOR, len(data)), out=sums[1:])
    hashes = (sums[size:] - sums[:-size]) * powers(pow(_FACTOR, -1, 1 << 64), len(data) - size + 1)
    return (hashes * numpy.uint64(_FACTOR)) >> numpy.uint64(48)
