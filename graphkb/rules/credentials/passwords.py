"""Finds the passwords in URLs and connection strings."""

import re
from collections.abc import Iterator

from graphkb.rules.credentials.rule import Found

# People leave / and @ unescaped in a password. A port, or a picture's tag before its digest, is no password.
_IN_URL = re.compile(
    r"""://(?!\$\S{1,40}:\d+@)(?P<user>[^\0\s:/"'`<>\[\]]{0,100}):(?!/|(?:\d+|port)[/?#,;)|])"""
    r"""(?P<password>[^\0\s@"'`<>]{2,200}(?:@[^\0\s@/"'`<>,;:?|]{1,50}){0,3})@(?!sha\d)(?=[\w\[$<{/(%])"""
)
_AS_PARAMETER = re.compile(r"""[?&;] ?(?i:password|pwd)=(?P<password>[^\0\s&;"'`<>)]{1,200})(?=[&;"'`]|\s|$)""")
_STAND_IN = re.compile(
    r"""(?ix)
      [$%]\w+%? | .*\{.*\}.* | [\[(].*[\])] | [$%]\(.* | \{.* | [x*.…•#]+  # a variable, a mark or a blank
    | (?-i:[A-Z_:]+)  # such as API_SECRET
    | [a-z_-]*(?:pass(?:word|wd)?|pwd?|secret|token|key)(?:[_-]?here)?
    | changeme | example | redacted | test | bar | tiger | x-oauth-basic"""
)


def find(text: str) -> Iterator[Found]:
    for sign, pattern in (("@", _IN_URL), ("=", _AS_PARAMETER)):
        for match in pattern.finditer(text) if sign in text else ():
            if match["password"] != match.groupdict().get("user") and not _STAND_IN.fullmatch(match["password"]):
                yield Found(*match.span("password"), "password")
