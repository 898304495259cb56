"""Counts the made-up keys that masking misses, and lists what it would mask in the folders that are given."""

import sys
import time
from pathlib import Path

from graphkb.model.keys import DOCUMENT_SUFFIXES
from graphkb.redaction import credentials

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
from made_up_keys import PLACES, Keys

DRAWS = 200
SUFFIXES = (*DOCUMENT_SUFFIXES, ".csv", ".json", ".yaml", ".yml")


def made_up() -> None:
    cases = []
    for keys in map(Keys, range(DRAWS)):
        cases += [(place, key) for key in keys.by_shape().values() for place in PLACES]
        cases += keys.by_context().items()
    missed = 0
    for place, key in cases:
        masked = credentials.mask(place.replace("{}", key))
        missed += key[:6] in masked or key[-6:] in masked
    print(f"{len(cases) - missed:,} of {len(cases):,} made-up keys masked")


def real(folder: Path) -> None:
    texts = {path: path.read_text("utf-8", "replace") for path in folder.rglob("*") if path.suffix in SUFFIXES}
    start = time.process_time()
    found = [(path, each) for path, text in texts.items() for each in credentials.find(text)]
    seconds, size = time.process_time() - start, sum(map(len, texts.values()))
    print(f"{folder}: {len(found)} masked in {len(texts):,} files, {size:,} characters, {seconds:.1f} s")
    for path, each in found:
        print(f"  {path.name}: {each.kind} after {texts[path][max(each.start - 40, 0) : each.start]!r}")


if __name__ == "__main__":
    made_up()
    for given in sys.argv[1:]:
        real(Path(given))
