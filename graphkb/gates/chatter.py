"""Texts that hold nothing to remember. One is refused only if every part of it is recognised as chatter."""

import re

from graphkb.text import words
from graphkb.text.word_lists import WordLists

LONGEST_CHATTER = 300  # characters

_SOCIAL = "It is only a greeting, thanks, acknowledgement or filler."
_NARRATION = "It only narrates a step of the work."
_QUESTION = "It is a question with no subject of its own."
_NOISE = "It holds no words."

_LISTS = WordLists(__file__)
_COURTESIES = _LISTS.words("courtesies")
_REACTIONS = _LISTS.words("reactions")
_NAMES = _LISTS.words("names")
_STEP_WORDS = _LISTS.words("steps") | _LISTS.words("inspections")

_CLAUSE = re.compile(r"[^,.;!?…—–\n]+[,.;!?…]*")
_LITERAL = re.compile(r"\w[./\\_@=:]+\w|\w-\d|`|\[\[|(?<!\w)[-#$/~]{1,2}\w")  # identifiers, paths, links and flags
_LOOKING = re.compile(r"(?:\w+,? )?let me (?:\w+ ){0,2}(?:check|look|read|open|inspect|examine)\b", re.IGNORECASE)
_FILE = re.compile(r"`[\w./-]+`|(?<!\S)[\w/-]+\.[a-z]{1,4}(?![\w/])|\b(?:README|[A-Z][a-z]+file)\b")
_ADDRESSED = re.compile(r"^((?i:hi|hello|hey|thanks|thank you|good morning|bye)),? [A-Z][a-z]+(?=[,.!]|$)")
_PHRASE = re.compile(rf"\b(?:{_LISTS.pattern('phrases')})\b")
_UNSPACED = re.compile("|".join(sorted(_LISTS.words("unspaced phrases"), key=len, reverse=True)))
_STRETCHED = re.compile(r"(.)\1{2,}")
_LAUGH = re.compile(r"a?(?:ha|he|ja|ха){2,}h?|a{5,}h*")
_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_HOME_ROW = re.compile(r"a?[sdfghjkl]{4,}")
_LEAD_IN = r"(?:(?:ok|okay|alright|so|now|next|first|then|and|great|just) )*"
_INTENT = re.compile(
    rf"{_LEAD_IN}(?:(?P<aside>let me|allow me to|while i)|let(?: us)?|time to|i (?:will |am )?"
    r"(?:going to |about to |need to |gonna )?)\s?(?:(?:now|just|first|quickly|also|then|still) )*(?P<rest>.+)"
)
_STATES_SOMETHING = re.compile(rf"\b(?:{_LISTS.pattern('statements')})\b")
_MOST_NARRATED = 14  # words

_SOCIAL_WORDS = _COURTESIES | _REACTIONS
_EMPTY = _LISTS.words("empty") | _SOCIAL_WORDS
_NO_SUBJECT = words.STOP_WORDS | {"all", "everything", "something", "nothing", "anything", "things", "now", "just"}
_NEVER_NAMES = (_SOCIAL_WORDS - _NAMES) | {"hilfe", "ihnen", "ihre", "haha", "ai"}
_STEPS = frozenset(map(words.stem, _STEP_WORDS))
_INSPECTIONS = frozenset(map(words.stem, _LISTS.words("inspections")))
_OF_ANY_WORK = _EMPTY | _LISTS.words("work")
_REPORT = re.compile(_LISTS.pattern("reports"))
_WISH = re.compile(_LISTS.pattern("wishes"))
_ORDER = re.compile(_LISTS.pattern("orders"))
_OWN_NEWS = re.compile(_LISTS.pattern("own news"))
# A subject with its verb. "That is great" and "Sure is" have none.
_VERB = _LISTS.pattern("verbs")
_STATEMENT = re.compile(rf"{_LEAD_IN}(?:(?:the|a|my|our) )?(?P<subject>(?:\w+ ){{1,2}}?)(?:{_VERB}) \w")


def refusal(text: str, *, has_subject: bool = False) -> str:
    """Say why the text is not worth keeping, or nothing if it may be. With a subject, a bare value is a fact."""
    if len(text) > LONGEST_CHATTER:
        return ""
    if _LOOKING.match(text):  # which file is being read is no more worth keeping than that one is
        text = _FILE.sub("file", text)
    if not has_subject:
        text = _ADDRESSED.sub(r"\1", text)
    if _LITERAL.search(text):
        return ""
    prepared = words.prepare(text.replace("'ll ", " will ").replace("’ll ", " will "))
    spoken = _words(prepared)
    if has_subject and len(spoken) <= 2 and _COURTESIES.isdisjoint(spoken):
        return ""
    if not any(map(str.isalnum, prepared)) or _is_mashed(prepared.split()):
        return _NOISE
    if _names_something(prepared):
        return ""
    clauses = [clause.strip() for clause in _CLAUSE.findall(prepared) if any(map(str.isalnum, clause))]
    reasons = [_reason(clause) for clause in clauses]
    if None in reasons:
        return ""
    return next((reason for reason in (_NARRATION, _QUESTION, _SOCIAL) if reason in reasons), "")


def _words(clause: str) -> list[str]:
    found = [words.lower(word) for word in words.split(clause) if word[0].isalnum()]
    return ["haha" if _LAUGH.fullmatch(word) else _unstretched(word) for word in found]


def _unstretched(word: str) -> str:
    return next((short for kept in (r"\1", r"\1\1") if (short := _STRETCHED.sub(kept, word)) in _SOCIAL_WORDS), word)


def _is_mashed(typed: list[str]) -> bool:
    runs = [word for word in typed if len(word) >= 4 and any(word[:6] in row for row in _KEY_ROWS if row[0] == word[0])]
    clusters = [word for word in typed if _HOME_ROW.fullmatch(word)] if len(typed) > 1 else []
    return 2 * len({*runs, *clusters}) > len(set(typed)) and all(map(str.isalpha, typed))


def _names_something(prepared: str) -> bool:
    """Tell whether capitals make a name of an everyday word, as in "Ask Roger" or "IT said no"."""
    if prepared.isupper() or prepared.islower():
        return False
    for clause in _CLAUSE.findall(prepared):
        written, spoken = words.split(clause), _words(clause)
        is_courteous = _PHRASE.search(" ".join(spoken)) or not _COURTESIES.isdisjoint(spoken[:2])
        if is_courteous and all(word.istitle() for word in written):  # "Thank You So Much"
            continue
        unphrased = set(_PHRASE.sub(" ", " ".join(spoken)).split()) - _NEVER_NAMES
        capitalised = (word for at, word in enumerate(written) if word.isupper() or (at and word.istitle()))
        if any(len(word) > 1 and words.lower(word) in unphrased | {"it"} for word in capitalised):
            return True
    return False


def _states_something(line: str) -> bool:
    """Tell whether a clause says something of a subject, even one such as "Roger" that is also a word of chatter."""
    first, _, rest = line.partition(" ")
    if first in _NAMES and re.match(r"\w+(?:s|ed)\b", rest) and not _PHRASE.match(line):
        return rest.split()[0] not in _COURTESIES
    if found := _STATEMENT.match(line):
        subject = found["subject"].split()
        if subject[0] in _NAMES or (_NO_SUBJECT.isdisjoint(subject) and not _PHRASE.match(line)):
            return subject[-1] not in _NO_SUBJECT
    return False


def _reason(clause: str) -> str | None:
    """Say why a clause is chatter. Return None if it may hold a fact, and "" if it holds none but is not chatter."""
    spoken = _words(clause)
    if re.search(f"[{words.UNSPACED}]", clause):
        return _SOCIAL if _UNSPACED.sub("", "".join(spoken)) in ("", *_SOCIAL_WORDS) else None
    line = " ".join(spoken)
    if "?" not in clause and _states_something(line) and not _INTENT.fullmatch(line):
        return None
    if _narrates(clause, line):
        return _NARRATION
    rest, phrases = _PHRASE.subn(" ", line)
    left = set(rest.split())
    courteous = phrases or not left.isdisjoint(_COURTESIES)
    if "?" in clause and left <= _OF_ANY_WORK | _STEP_WORDS:
        return _QUESTION
    if _OWN_NEWS.search(line) or _ORDER.search(rest):
        return None
    if not left <= (_OF_ANY_WORK if phrases and line.startswith(("here", "let me know")) else _EMPTY):
        return None
    if not courteous and (_REPORT.match(line) or _WISH.search(line)) and not left <= _SOCIAL_WORDS | {"123"}:
        return None
    return _SOCIAL if courteous or not left.isdisjoint(_REACTIONS) else ""


def _narrates(clause: str, line: str) -> bool:
    """Tell whether a clause is a step such as "Let me check", with no name, number, date or statement in it."""
    intent = _INTENT.fullmatch(line)
    step, *rest = (intent["rest"] if intent else re.sub(f"^{_LEAD_IN}(?:still |currently )?", "", line)).split()
    if words.stem(step) not in _STEPS or len(rest) > _MOST_NARRATED:
        return False
    announced = bool(intent and (intent["aside"] or not line.startswith(f"i {step}")))
    if not (announced or step.endswith("ing")):
        return False
    is_pondering = words.stem(step) in _INSPECTIONS | {"look", "think"} or "..." in clause
    if not rest and step.endswith("ing") and not is_pondering:
        return False  # "I'm moving"
    said = " ".join(rest)
    before_question = re.sub(r"\b(what|where|why|which|if|whether|how) .*", "", said)
    if re.search(r"\d|\s[A-Z]\w", clause) or _STATES_SOMETHING.search(before_question):
        return False
    own = [word for word in rest if word not in _OF_ANY_WORK and words.stem(word) not in _STEPS]
    if intent and intent["aside"]:
        return len(own) <= 3 and not re.search(r"\b(?:that|down|sure) \w+ \w+", said if own else "")
    if not intent and not _LISTS.words("outcomes").isdisjoint(rest):
        return False
    ongoing = clause.endswith(("...", "…")) or line.startswith(("now ", "next ", "first ")) or "to see" in said
    ongoing = ongoing or rest[-1:] == ["now"]
    # "Taking insulin now" is news, and "Taking the next file now" is not.
    of_the_work = "the" in rest or words.stem(step) in _INSPECTIONS
    return len(own) <= (3 if ongoing and of_the_work else 0)
