"""Makes exports.zip: what graphkb exported before every export had a record. Run it with that graphkb (7fb1705)."""

import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import graphkb
from graphkb.server.service import Service

os.environ["GRAPHKB_EMBEDDINGS"] = "off"
with tempfile.TemporaryDirectory() as store, tempfile.TemporaryDirectory() as name:
    out = Path(name)
    with graphkb.open(store, "shop") as kb, closing(Service(["kb-server"], store)) as service:
        kb.remember("Runs <b>billing</b> with [[Acme: Ltd]]\nand C:\\Users\\<name>", about="Orla", tags=["work"])
        kb.remember("Pays late, and the door code is 7731", about="Acme: Ltd")
        kb.remember("Lives in Cork", about="Rui")
        kb.update("Orla", type="head of sales")
        kb.link("Orla", "Acme: Ltd", "works_at")
        for tool, arguments in {
            "kb_add": {"title": "Refunds", "content": "Within *30* days.", "source": "handbook"},
            "kb_index": {"content": "# Start here"},
            "source_ingest": {"filename": "rates.txt", "content": "Post: <4 euros>"},
            "wiki_export": {"output_dir": str(out / "kb-server")},
        }.items():
            assert not service.call(tool, {"project_id": "shop", **arguments}, service.caller).error_code
        kb.export_obsidian(out / "vault", "all")
        kb.export(out / "wiki")
        kb.export(out / "whole", "jsonl")
        kb.export(out / "whole", "graphml")
        kb.visualize(output=out / "picture.html")
    shutil.make_archive(str(Path(__file__).with_name("exports")), "zip", out)
