import pytest

from graphkb.mentions import spotting
from graphkb.text import languages


def names(text):
    prose = spotting.prose(text)
    return [each.written for each in sorted(spotting.spot(prose, languages.of(prose)))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Marek owns the URL parser in httpx/_urlparse.py.", ["Marek", "URL", "httpx/_urlparse.py"]),
        ("We pay with Stripe, and Northwind's SDK broke", ["Stripe", "Northwind", "SDK"]),
        ("Ask Ludwig van Beethoven at the Bank of England", ["Ludwig van Beethoven", "Bank of England"]),
        ("Set NO_PROXY, then call `connect_all` for ADR-014", ["NO_PROXY", "connect_all", "ADR-014"]),
        ("Mark is away in New York on Monday", ["Mark", "New York"]),
        ("It is written in C++ and reads .bashrc", ["C++", ".bashrc"]),
        ("Die Rechnung ging an Frau Schneider in Hamburg", ["Frau Schneider", "Hamburg"]),
    ],
)
def test_names_paths_and_identifiers_are_spotted(text, expected):
    assert names(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Remove the old one. Then restart it. More details follow.",
        "# Kestrel\n\n```\nKestrel\n```\nsee https://example.org/Kestrel and [[Kestrel]] <!-- a > Kestrel -->",
        'the reply is\n\n    {"ApiVersion": 2,\n     "ShmSize": 0}\n',
        "open the File menu to save the file first",
        "press `Ctrl+N` or `Enter`, and see Section 8",
        "put it in /path/to/dir as a .png, with key1 and `foo.bar`",
        "the token is q8Zr71LmNp03XcVb55TtYw9",
    ],
)
def test_what_only_looks_like_a_name_is_passed_over(text):
    assert names(text) == []


def test_blanking_keeps_the_lines():
    text = "one\n```\ntwo\n```\n<!-- three\nfour -->\nfive"
    assert [len(line) for line in spotting.prose(text).split("\n")] == [len(line) for line in text.split("\n")]
