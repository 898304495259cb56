"""Reads bytes as the text that a person saved, whatever the encoding and line ends."""

import codecs
import hashlib
import json
import re
import stat
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from graphkb.model.limits import FILE_BYTES

_SAMPLE = 1 << 16
_CONTROL = re.compile("[\x01-\x07\x0e-\x19\x1c-\x1f]")
# What Windows saves, and the commonest others. Each rarer one that is allowed makes short texts likelier to be misread.
_ENCODINGS = (
    *("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5", "euc_jp", "koi8_r", "iso8859_2"),
)
# A few words fit many encodings about equally, and these are the likeliest. Turkish is put before Icelandic, which is
# all that cp1252 has in the places of its letters.
_HEAD_START = {"cp1254": 0.062, "cp1252": 0.06, "cp1250": 0.045, "cp1257": 0.045}


class Unreadable(Exception):
    """A file gives no text. `reason` is one word to count such files by; `detail` has the cause and the remedy."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason, self.detail = reason, detail


def file_bytes(path: Path) -> bytes:
    if "\0" in str(path) or mended(str(path)) != str(path):
        raise Unreadable("unreadable", "its name is not valid Unicode; rename it")
    try:
        found = path.stat()
        if not stat.S_ISREG(found.st_mode):  # reading a pipe would never end
            raise Unreadable("unreadable", "it is not a file; give the path of one")
        if found.st_size > FILE_BYTES:
            raise Unreadable("too_large", "over the limit of 50 MiB for a file; split it")
        return path.read_bytes()
    except OSError as error:
        raise Unreadable("unreadable", f"{error.strerror}; check that it can be read") from error


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=12).hexdigest()


def read(data: bytes) -> str:
    if data.startswith(b"%PDF-"):
        raise Unreadable("binary", "it is a PDF; give it the suffix .pdf")
    if (content := decode(data)) is None:
        raise Unreadable("binary", "it holds NUL or other control bytes, so it is not text; save it as UTF-8 text")
    return content


def decode(data: bytes) -> str | None:
    """Return the text with `\\n` line ends, or None if the bytes are not text."""
    text = data.decode(encoding_of(data), errors="replace").rstrip("\0\x1a")
    sample = text[:_SAMPLE]
    strange = len(_CONTROL.findall(sample))
    # Almost any bytes decode as UTF-16, but not to characters that exist.
    if b"\0" in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        strange += sum(unicodedata.category(each) == "Cn" for each in sample)
    if "\0" in sample or strange > 2 + len(sample) // 100:
        return None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def lines(path: Path) -> Iterator[str]:
    """Read a file of JSON lines that may be too large to hold."""
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    with path.open(encoding=encoding, errors="surrogateescape") as opened:
        yield from opened


def mended(text: str) -> str:
    """Replace half of a surrogate pair, which an escape in JSON or YAML can spell and no database accepts."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def encoding_of(data: bytes) -> str:
    """Name the codec that reads the bytes best. UTF-8 is never left to a guess."""
    if _is_utf8(data):
        return "utf-8-sig"
    import chardet

    # Lines of plain ASCII would drown the evidence of the few that are not.
    telling = data if b"\0" in data else b"\n".join(line for line in data.splitlines() if not line.isascii())
    guesses = chardet.detect_all(telling, ignore_threshold=True, include_encodings=_ENCODINGS, compat_names=False)
    best = max(guesses, key=lambda guess: guess["confidence"] + _HEAD_START.get(guess["encoding"] or "", 0))
    return best["encoding"] or "utf-8-sig"


def _is_utf8(data: bytes) -> bool:
    """Tell whether the bytes are UTF-8, perhaps with a few that are damaged among more that are sound."""
    sound = data.decode(errors="ignore")
    damaged = len(data.decode(errors="replace")) - len(sound)
    if "\0" in sound.rstrip("\0")[:_SAMPLE]:  # as in UTF-16
        return False
    return not damaged or damaged <= len(sound) - len(sound.encode("ascii", errors="ignore"))
