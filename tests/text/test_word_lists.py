"""The files of word lists that lie beside the code."""

import pytest

from graphkb.text.word_lists import WordLists

FILE = """# Above any section.
[colours]
red green
# Not a colour.
  blå

[patterns]
[ab]|c#
o.clock

[sizes]
thousand k -> 1000
um ->
"""


def test_a_section_is_read_as_words_groups_a_pattern_or_pairs(tmp_path):
    (tmp_path / "rules.txt").write_text(FILE, "utf-8", newline="\r\n")
    lists = WordLists(str(tmp_path / "rules.py"))
    assert lists.words("colours") == {"red", "green", "blå"}
    assert lists.groups("colours") == [["red", "green"], ["blå"]]
    assert lists.pattern("patterns") == "[ab]|c#|o.clock"
    assert lists.pairs("sizes") == [("thousand k", "1000"), ("um", "")]
    assert lists.meanings("sizes") == {"thousand": "1000", "k": "1000", "um": ""}
    with pytest.raises(KeyError):
        lists.words("colors")
