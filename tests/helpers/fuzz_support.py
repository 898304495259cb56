"""Seeded fuzzing. FUZZ_SCALE multiplies the number of examples, and FUZZ_SEED chooses other ones."""

import os

import hypothesis
from hypothesis import HealthCheck
from hypothesis import strategies as st

SCALE = int(os.environ.get("FUZZ_SCALE", "1"))
SEED = int(os.environ.get("FUZZ_SEED", "0"))


def fuzzed(examples, *strategies, **options):
    limited = hypothesis.settings(max_examples=examples * SCALE, suppress_health_check=list(HealthCheck), **options)
    return lambda test: hypothesis.seed(SEED)(limited(hypothesis.given(*strategies)(test)))


def texts(*pieces, most=14):
    """Mostly a grammar's own pieces in any order, which reach much further into a parser than random characters."""
    other = st.characters(codec="utf-8")
    return st.lists(
        st.sampled_from([*pieces, None]).flatmap(lambda piece: st.just(piece) if piece else other), max_size=most
    ).map("".join)
