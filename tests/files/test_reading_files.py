"""Text in the encodings that people save, and PDFs with a page that cannot be read."""

import io
import json
import zlib

import pytest
from pdf_support import pdf
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject
from support import entity, memory_texts, node

from graphkb.files import text
from graphkb.files.edited_file import EditedFile

SAVED_BY_WINDOWS = {
    "cp1250": [
        "Spotkanie zostało przełożone na poniedziałek, ponieważ raport nie jest gotowy.",
        "Kupić mleko i masło",
        "Schůzka byla přesunuta na pondělí, protože zpráva ještě není hotová.",
        "name,city\n" + "John Smith,London\n" * 20_000 + "Jiří Dvořák,Plzeň\nTomáš Černý,Brno",
    ],
    "cp1254": ["Toplantı pazartesiye ertelendi, çünkü rapor henüz hazır değil.", "İstanbul'da yağmur yağıyor"],
    "cp1252": ["café", "£20", "It’s fine", "naïve", "¿Qué tal?", "Tromsø", "5 µm", "Noël à Paris", "perché è così"],
    "cp1251": ["Привет, мир"],
    "cp1253": ["Η συνάντηση μεταφέρθηκε τη Δευτέρα"],
}


@pytest.mark.parametrize("encoding", SAVED_BY_WINDOWS)
def test_text_that_windows_saved_reads_rightly(encoding):
    written = SAVED_BY_WINDOWS[encoding]
    assert [text.read(each.encode(encoding))[-100:] for each in written] == [each[-100:] for each in written]


@pytest.mark.parametrize(
    "content",
    ["~{<:Ky2;S{#,~}", "GIF89a is a format", '<meta charset="iso-8859-1"> café', "x" * 300_000 + "é"],
    ids=len,
)
def test_valid_utf8_is_never_taken_for_anything_else(content):
    assert text.read(content.encode()) == content


def test_a_stray_byte_does_not_garble_the_rest_of_utf8():
    assert text.read("Größe ".encode() + b"\xff" + " schön".encode()) == "Größe \ufffd schön"


def test_an_old_store_is_read_in_one_encoding(kb, tmp_path):
    facts = ["Mieszka w Łodzi i pracuje w księgarni przy głównej ulicy", "Ma psa i żółwia", "Uczy się"]
    lines = [
        json.dumps({"type": "entity", **entity(f"P{n}", "person", each)}, ensure_ascii=False)
        for n, each in enumerate(facts)
    ]
    (tmp_path / "memory.jsonl").write_bytes("\r\n".join(lines).encode("cp1250"))
    kb.import_store(tmp_path / "memory.jsonl")
    assert memory_texts(kb) == sorted(facts)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-be", "utf-16-le", "utf-32-be", "utf-32-le"])
def test_an_edited_file_keeps_its_byte_order(tmp_path, encoding):
    (path := tmp_path / "notes.md").write_bytes("\ufeffcafé\n".encode(encoding))
    file = EditedFile.read(path)
    file.write("new " + file.text)
    assert path.read_bytes() == "\ufeffnew café\n".encode(encoding)


def with_second_page(stream, packing="/FlateDecode"):
    writer = PdfWriter(clone_from=io.BytesIO(pdf("Open the valve", "Lost", "Bleed the radiator")))
    contents, saved = StreamObject(), io.BytesIO()
    contents.set_data(zlib.compress(stream, 1))
    contents[NameObject("/Filter")] = NameObject(packing)
    writer.pages[1][NameObject("/Contents")] = writer._add_object(contents)
    writer.write(saved)
    return saved.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mebibytes", "packing", "cause"),
    [(80, "/FlateDecode", "over a limit"), (51, "/FlateDecode", "over a limit"), (1, "/Unheard", "damaged")],
)
def test_a_page_that_cannot_be_read_is_named_and_the_rest_is_read(kb, docs, mebibytes, packing, cause):
    result = kb.ingest(docs({"manual.pdf": with_second_page(b" " * (mebibytes << 20), packing)}))
    assert (result.added, result.skipped) == (1, {})
    assert [hit.page for hit in kb.recall("radiator").hits] == [3]
    assert f"Page 2 was not read: it is {cause}" in node(kb, "manual.pdf").text
    assert f"manual.pdf: Page 2 was not read: it is {cause}" in result.problems[0]


@pytest.mark.slow
def test_a_form_that_is_left_out_of_a_page_is_named(kb, docs):
    writer = PdfWriter(clone_from=io.BytesIO(pdf("Open the valve")))
    (page,), form, saved = writer.pages, StreamObject(), io.BytesIO()
    form.set_data(zlib.compress(b" " * (80 << 20), 1))
    form.update({NameObject("/Filter"): NameObject("/FlateDecode"), NameObject("/Subtype"): NameObject("/Form")})
    form[NameObject("/Resources")] = DictionaryObject(page["/Resources"])
    page["/Resources"][NameObject("/XObject")] = DictionaryObject({NameObject("/Plan"): writer._add_object(form)})
    page["/Contents"].set_data(page["/Contents"].get_data() + b" /Plan Do")
    writer.write(saved)
    kb.ingest(docs({"manual.pdf": saved.getvalue()}))
    assert node(kb, "manual.pdf").text.startswith("Open the valve\n[Page 1 was not read in full: it is over a limit")
