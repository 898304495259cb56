"""Why hits that are close to a question may still not answer it. They are shown, with the reason."""

import re

from graphkb.errors import quote
from graphkb.mentions import spotting
from graphkb.search.ranking import Ranking
from graphkb.store.index.search import Plan
from graphkb.text import languages, terms

WEAK = "These are weak matches."

_SURE = 1.15  # conviction
_READ = 2  # of the best hits
_PASTED = 5  # terms that one hit holds, as it does of an error message, whose details may differ
_OWNER = re.compile(r"\b(\w+)['’]s \w")


def about(query: str, plan: Plan, ranking: Ranking) -> str:
    """Return a sentence with the word "weak", or nothing."""
    best = [each.candidate for each in ranking.scored[:_READ]]
    known = {term.text: term for term in (*plan.weights, *plan.absent)}
    asked = [known.get(term.text, term) for term in terms.parse(query) if term.text not in plan.corrected]
    held = [[term for term in asked if each.holds(term.phrases)] for each in best]
    spotted = {term.text for each in spotting.spot(query, languages.of(query)) for term in terms.parse(each.written)}
    names = [term for term in asked if term.text in spotted or term.is_identifier]
    if max(map(len, held), default=0) < _PASTED:
        if missing := [term for term in names if not any(term in some for some in held)]:
            return f"These are weak matches: the best do not name {quote(missing[0].text)}."
        owners = [term for term in names if term.text in map(str.lower, _OWNER.findall(query))]
        has_both = (set(owners).intersection(some) and set(some).difference(names) for some in held)
        if owners and len(asked) > len(names) and not any(has_both):
            return f"These are weak matches: none of the best has both {quote(owners[0].text)} and what is asked."
    is_unsure = plan.absent and max(ranking.conviction.values(), default=0) < _SURE
    return WEAK if is_unsure else ""
