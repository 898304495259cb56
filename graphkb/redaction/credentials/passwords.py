"""Finds passwords: in URLs and connection strings, after a telling name, and in the options of well-known commands."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from graphkb.redaction.credentials.rule import Found, compiled, looks_random

_STAND_IN = re.compile(
    r"""(?ix)
      [$%](?:[a-z]+\d*|\w*(?:_|pass|pwd|secret|key)\w*|(?-i:[A-Z0-9]+))%? | [$%]\(.*  # a variable
    | .*\{.*\}.* | \{.* | [\[(].*[\])] | [x*.…•#]+  # a template, a mark or a blank
    | (?-i:[A-Z_:]+)  # such as API_SECRET
    | [a-z_-]*(?:pass(?:word|wd)?|pwd?|secret|token|key)(?:[_-]?here)?
    | changeme | example | redacted | test | bar | tiger | x-oauth-basic"""
)
_OTHER_THING = re.compile(
    r"""(?x)
      (?i:\$(?:\d[a-z]?|y|apr1|argon2\w*|scrypt|pbkdf2[\w-]*)\$|argon2|pbkdf2|[bs]crypt|scram-|sha-?\d|md5).*  # a hash
    | \*[0-9A-F]{40} | 0x[0-9A-Fa-f]+ | \w{8}(?:-\w{4}){3}-\w{12} | \d{4}-\d\d-\d\d.*  # a hash, an id or a date
    | (?:[a-z][a-z0-9+]*://|arn:|[.~]{0,2}/[a-z.]{2}|[A-Z]:\\).* | [\w.+-]+@[\w-]+(?:\.[a-z]{2,})+  # where it is kept
    | <.*> | [A-Z_:]{4,}@[a-z].* | %.*% | .*(?:\.\.\.|\*\*\*|(?i:xxxx)).* | [\^(].*[\[\\].*  # a blank or a pattern
    | [$@*&!:]?[A-Za-z0-9]*(?i:pass(?:word|wd|phrase)|pwd|secret)[A-Za-z]*\d? | (?i:varchar|your|changeme)\w*
    | \d+[ -]?[a-z]{4,} | \d+[-+]\d*[a-z]*  # a measure"""
)
_CODE = re.compile(
    r"""(?x)
      \.?[$@(]?(?:[A-Za-z_][a-z_]|[a-z]\.)[A-Za-z_.]*+\d{0,3}(?:[a-z_.][A-Za-z_.]++\d{0,3})?(?:[(\[<]|->|::).*
    | [\w.]+(?:[(\[]|\(.*\)|\[.*\])[,;.)]*"""
)
_SEPARATED = re.compile(r"[$@*&]?[\w./:|,-]*[_./:|-][\w./:|,-]*")
_WORD = re.compile(r"(?<![A-Za-z])(?:[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z]))")
_MIXED = re.compile(r"(?=.*[A-Za-z])(?:.*\d|.+[!@#$%^&*].*[A-Za-z])")


def _is_filled_in(value: str) -> bool:
    """Tell a password from what stands in for one, in a place where nothing else can stand."""
    return len(value) > 1 and not _STAND_IN.fullmatch(value)


def _is_password(value: str) -> bool:
    """Tell a password from a word, a name, code or a hash, any of which may follow a password's name."""
    if len(value) < 8 or not (_MIXED.match(value) or (len(value) >= 12 and value.isalpha() and looks_random(value))):
        return False
    if any(each.fullmatch(value) for each in (_STAND_IN, _OTHER_THING, _CODE)):
        return False
    is_name = _SEPARATED.fullmatch(value) and _WORD.search(value)
    return not is_name or looks_random(value)


def _is_key(value: str) -> bool:
    """Tell a key from a short label for it, which may also follow a secret's name."""
    return len(value) >= 12 and _is_password(value) and not re.fullmatch(r"[A-Za-z]+\d*", value)


def _is_drawn(value: str) -> bool:
    """Tell whether a machine drew the password. Only that counts in a sentence, which may say anything of one."""
    return _is_password(value) and looks_random(value)


class _Place(NamedTuple):
    signs: tuple[str, ...]  # in lower case; the pattern is tried only on a text that has one
    pattern: str  # its last group that takes part is the password
    holds: Callable[[str], bool] = _is_password


_CHARACTER = r"[!#-&(-\[\]-_a-~¡-ɏ]"  # no space, quotation mark or backslash
# Without quotes, a value ends before the next parameter, a closing tag, or the punctuation of the sentence around it.
_BARE = rf"(?:(?![&;,][A-Za-z]\w{{1,30}}(?: [A-Z]\w{{1,30}})?=|</|<br){_CHARACTER}){{8,200}}+"
_VALUE = rf"""(?:\\?["'`](?P<quoted>{_CHARACTER}{{8,200}}+)\\?["'`]|(?P<bare>{_BARE}))"""
_PUNCTUATION, _BRACKETS = ".,;:|", ")]}"
_ASSIGNED = r"""[\\"'`*\]]{0,3}(?:[ \t]{0,40}(?::=|:(?!:)|=>?|\|)(?:\*\*(?= ))?[ \t]{0,40}|>(?=[^<\n]{8,200}</))"""
_TOLD = r"(?: (?:for|of|to) [\w .-]{1,30}?)? is:? "
_PASSWORD = r"(?i:pass(?:w(?:or)?d|phrase|(?<![a-z]pass))|pwd)"
_SECRET = r"(?i:secret(?<!:secret)(?:[ _-]?key(?:_base)?)?|api[ _-]?key)"
_OPTIONS = r"\b(?:[^\0\n|;]|(?<=\\)\n){0,300}?\s"  # from a command's name to one of its options

_PLACES = (
    # People leave / and @ unescaped in a password. A port, or a picture's tag before its digest, is no password.
    _Place(
        ("@",),
        r"""://(?!\$\S{1,40}:\d+@)(?P<user>[^\0\s:/"'`<>\[\]]{0,100}):(?!/|(?:\d+|port)[/?#,;)|])"""
        r"""([^\0\s@"'`<>]{1,200}(?:@[^\0\s@/"'`<>,;:?|]{1,50}){0,3})@(?!sha\d)(?=[\w\[$<{/(%])""",
        _is_filled_in,
    ),
    _Place(
        ("password=", "pwd="), r"""[?&;] ?(?i:password|pwd)=([^\0\s&;"'`<>)]{1,200})(?=[&;"'`]|\s|$)""", _is_filled_in
    ),
    _Place(("@tcp(", "@unix("), r"""\b(?P<user>\w{1,60}):([^\0\s"'`:]{1,200})@(?:tcp|unix)\(""", _is_filled_in),
    _Place(
        ("jdbc:oracle:", "sqlplus "),
        r"""(?:jdbc:oracle:\w{3,4}:|sqlplus (?:-\w+ )?)(?P<user>\w{1,60})/([^\0\s"'`<>]{1,200})@""",
        _is_filled_in,
    ),
    _Place(("pass", "pwd"), rf"{_PASSWORD}{_ASSIGNED}{_VALUE}"),
    _Place(("password ",), rf"(?i:password){_TOLD}{_VALUE}", _is_drawn),
    _Place(("secret", "apikey", "api_key", "api-key", "api key"), rf"{_SECRET}{_ASSIGNED}{_VALUE}", _is_key),
    _Place(("--pass", "-password "), rf"-(?:password|passphrase|pass(?<=--pass)) {_VALUE}"),
    _Place(("requirepass ",), rf"requirepass {_VALUE}"),
    _Place(("machine ", "login "), rf"\b(?:machine|login)[ \t]+\S{{1,100}}\s{{1,20}}password[ \t]+{_VALUE}"),
    _Place(("identified ", "password '"), rf"(?i:identified (?:with \w+ )?by|password(?= ')) {_VALUE}"),
    _Place(
        ("curl",), rf"""curl{_OPTIONS}(?:-[a-zA-Z]{{0,4}}u ?|--(?:proxy-)?user[ =])["']?[^\0\s:]{{1,100}}:{_VALUE}"""
    ),
    _Place(("mysql", "mariadb"), rf"(?:mysql|mariadb)[a-z]{{0,6}}{_OPTIONS}-p{_VALUE}"),
    _Place((" login", "sshpass", "mongo"), rf"(?: login|sshpass|mongo[a-z]{{0,7}}){_OPTIONS}-p[ =]?{_VALUE}"),
    _Place(("redis-cli",), rf"redis-cli{_OPTIONS}-a {_VALUE}"),
)
_BY_SIGN = [(sign, place) for place in _PLACES for sign in place.signs]


def find(text: str) -> Iterator[Found]:
    lowered = text.lower()
    for pattern, holds in {place[1:] for sign, place in _BY_SIGN if sign in lowered}:
        for match in compiled(pattern).finditer(text):
            group = match.lastindex or 0
            whole = value = match[group]
            if match.lastgroup == "bare":  # a closing bracket may be the sentence's, or that of code or a template
                whole, value = whole.rstrip(_PUNCTUATION), whole.rstrip(_PUNCTUATION + _BRACKETS)
            if value != match.groupdict().get("user") and holds(value) and holds(whole):
                yield Found(match.start(group), match.start(group) + len(value), "password")
