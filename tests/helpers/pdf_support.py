"""Makes PDFs."""

import io

from fpdf import FPDF
from pypdf import PdfWriter


def pdf(*pages, password=None):
    document = FPDF()
    document.set_font("Helvetica")
    for text in pages:
        document.add_page()
        document.multi_cell(0, 5, text)
    if password is None:
        return bytes(document.output())
    writer, saved = PdfWriter(clone_from=io.BytesIO(document.output())), io.BytesIO()
    writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(saved)
    return saved.getvalue()
