"""The text of a PDF, page by page."""

import io
import logging

from graphkb.formats.text import Unreadable, mended


def pages(data: bytes) -> list[tuple[int, str]]:
    """The pages that hold text, each with its number from 1."""
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it reports each flaw that it works around
    try:
        reader = pypdf.PdfReader(io.BytesIO(data))
        # A file that only forbids printing or copying opens with the empty password.
        locked = reader.is_encrypted and not reader.decrypt("")
        texts = [] if locked else [_tidied(page.extract_text()) for page in reader.pages]
    except Exception as error:  # a damaged file can make the parser raise nearly anything
        raise Unreadable("damaged", f"the PDF is damaged ({str(error)[:100]}); download or export it again") from error
    if locked:
        raise Unreadable("encrypted", "the PDF is encrypted; save a copy without its password")
    if not any(texts):
        raise Unreadable("scanned", "the PDF holds no text, so it is probably scanned; run OCR on it first")
    return [(number, text) for number, text in enumerate(texts, 1) if text]


def _tidied(text: str) -> str:
    return "\n".join(line.rstrip() for line in mended(text).replace("\0", "").strip().splitlines())
