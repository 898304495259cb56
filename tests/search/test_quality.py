"""A floor under the figures of benchmarks/recall_quality.py. Raise it when search gets better."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

pytestmark = pytest.mark.slow

benchmark = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "recall_quality.py")))


def quality(embeddings):
    with benchmark.recall(benchmark.NOTES["notes"], embeddings) as search:
        return benchmark.quality(search)


def test_notes_are_found_with_the_default_model(model):
    measured = quality("")
    assert measured.top_three >= 0.92
    assert measured.reciprocal_rank >= 0.86
    assert measured.restrained >= 0.77


def test_notes_are_found_by_words_alone():
    measured = quality("off")
    assert measured.top_three >= 0.68
    assert measured.reciprocal_rank >= 0.66
    assert measured.restrained >= 0.75
