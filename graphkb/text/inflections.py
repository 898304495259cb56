"""The forms of English words that a stemmer cannot bring together."""

from graphkb.text import words

# Forms that are as often another word, such as left and rose, are not listed.
_GROUPS = """become became; begin began begun; bite bitten; blow blew blown; break broke broken; bring brought;
    build built; burn burnt; buy bought; catch caught; choose chose chosen; come came; deal dealt; dig dug;
    draw drew drawn; drink drank drunk; drive drove driven; eat ate eaten; fall fell fallen; feed fed; feel felt;
    fight fought; find found; fly flew flown; forget forgot forgotten; freeze froze frozen; get got gotten;
    give gave given; go goes went gone; grow grew grown; hang hung; hear heard; hide hid hidden; hold held; keep kept;
    know knew known; lead led; learn learnt; lend lent; lose lost; make made; mean meant; meet met; pay paid;
    rebuild rebuilt; rewrite rewrote rewritten; ride rode ridden; ring rang; run ran; say said; see saw seen;
    seek sought; sell sold; send sent; shake shook; shoot shot; show shown; sing sang sung; sit sat; sleep slept;
    speak spoke spoken; spend spent; stand stood; steal stole stolen; stick stuck; swim swam; take took taken;
    teach taught; tear tore torn; tell told; think thought; throw threw thrown; understand understood; wake woke;
    wear wore worn; win won; write wrote written; child children; foot feet; half halves; index indices; knife knives;
    man men; mouse mice; person people; shelf shelves; tooth teeth; wife wives; woman women"""

_STEMS = [tuple(map(words.stem, group.split())) for group in _GROUPS.split(";")]
_FORMS = {stem: group for group in _STEMS for stem in group}


def others(stem: str) -> tuple[str, ...]:
    return tuple(each for each in _FORMS.get(stem, ()) if each != stem)
