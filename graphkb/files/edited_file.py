"""Somebody else's text file, rewritten with its encoding, line ends, mode and links as they were."""

import codecs
import json
import os
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from graphkb.errors import Forbidden, InvalidArgument
from graphkb.files import whole_file

_MARK = "\ufeff"


@dataclass(frozen=True)
class EditedFile:
    path: Path  # with links followed, so that a link stays a link
    exists: bool
    text: str  # with `\n` line ends, unless the file mixes kinds
    encoding: str = "utf-8"
    mark: str = ""  # a byte order mark that the encoding does not write itself
    line_end: str = "\n"

    @classmethod
    def read(cls, path: Path) -> "EditedFile":
        real = Path(os.path.realpath(path))
        try:
            data = real.read_bytes()
        except FileNotFoundError:
            return cls(real, False, "")
        encoding: str = json.detect_encoding(data)
        if encoding in ("utf-16", "utf-32"):  # which would write the file back in the processor's byte order
            encoding += "-le" if data.startswith(codecs.BOM_UTF16_LE) else "-be"
        text = "\0"
        with suppress(UnicodeError):
            # Bytes of a legacy encoding pass through as escapes, and are written back as they came.
            text = data.decode(encoding, "surrogateescape")
        if "\0" in text:
            raise InvalidArgument(f"{path} is not text in an encoding that graphkb can keep. Save it as UTF-8.")
        is_windows = 0 < text.count("\r\n") == text.count("\n")
        line_end = "\r\n" if is_windows else "\r" if "\r" in text and "\n" not in text else "\n"
        mark = _MARK if text.startswith(_MARK) else ""
        return cls(real, True, text.removeprefix(mark).replace(line_end, "\n"), encoding, mark, line_end)

    def check_writable(self) -> None:
        """Refuse a file that its owner made read-only, since a rename would replace even that."""
        folder = next(filter(os.path.exists, self.path.parents))
        for each in (self.path, folder) if self.exists else (folder,):
            if not os.access(each, os.W_OK):
                raise Forbidden(f"{each} is read-only. Make it writable.")

    def write(self, text: str) -> None:
        data = (self.mark + text.replace("\n", self.line_end)).encode(self.encoding, "surrogateescape")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with whole_file.draft(self.path, 0o600 if self.exists else 0o666) as draft:  # it may hold other servers' keys
            draft.write_bytes(data)
            if self.exists:
                if sys.platform != "win32":
                    with suppress(OSError):  # only root may give a file away
                        os.chown(draft, self.path.stat().st_uid, self.path.stat().st_gid)
                shutil.copymode(self.path, draft)
