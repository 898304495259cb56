"""What the gates know of words. They are written without accents, as `words.prepare` leaves them.

In a table of groups, a semicolon ends a group.
"""

from functools import lru_cache

from graphkb.text import dates, words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.split(";")]


# Phrases that are read as one word, or as none.
PHRASES = {
    "no longer|not any longer|no more|nicht mehr|ya no|больше не": "not anymore",
    "instead of|rather than|in place of|as opposed to": "insteadof",
    "due to|because of|owing to|caused by|result(?:s|ed)? (?:of|from|in)|c[ao]mes? down to|led to": "cause",
    "(?:has|have|needs?|ought) to|(?:is|are) (?:required|supposed) to": "must",
    "(?<=[a-z]{2}ed )using": "with",
    "(?:(?:re)?written|implemented|coded|developed) in|built (?:using|on top of)": "built with",
    "(?:a|one) single": "1",
    "at most|no more than|not more than|up to|not exceed": "maximum",
    "at least|no less than|no fewer than": "minimum",
    "(?:please )?(?:note|remember|keep in mind) that|for the record|by the way|make sure(?: to| that)?": "",
    "as of (?:now|today)|from now on|going forward|these days": "now",
    "takes? place|took place": "happens",
    "in charge of|responsible for|looks? after|looked after|takes? care of": "manages",
    "as well(?! as)|in addition": "also",
    "times? out|timed out|time-out": "timeout",
    "(?:backs?|backed) up": "backup",
    "(?:logs?|signs?)[ -](?:in|on)(?= with| via| using| through|\\W*$)|sign-in|log-in": "login",
    "check-in": "checkin",
    "check-out": "checkout",
    "on[ -]call": "oncall",
    "pull requests?|merge requests?": "pr",
    "two-factor(?: authentication)?": "2fa",
    "(?:turned|switched|shut) (?:off|down)": "disabled",
    "(?<=is )off|(?<=are )off|(?<=now )off|(?<=: )off|(?<=be )off": "disabled",
    "o.clock": "",
    "(?:turned|switched) on": "enabled",
    "g[ai]ve up|given up|called off|got rid of": "quit",
    "(?:goes|go|went|sends?|sent) out": "ships",
    "(?:runs?|ran) out": "ends",
    "of the(?= (?:week|month|year)\\b)": "of every",
    "works? (?:with|on(?= (?:windows|linux|macos|ios|android)))": "supports",
    "after(?= \\w+ (?:\\w*second|minute|hour|day|week|month|year))": "in",
    "(?:relies|rely|relying) on": "depends on",
    "(?:can ?not|ca not) stand": "hates",
    "a fan of|fond of|keen on": "likes",
    "any (?:more|longer)": "anymore",
    "been to": "visited",
    "(?:ships|delivers) to": "supports",
    "(?:planned|scheduled|set|booked|slated) for(?! the)": "scheduled on",
    "next to|close to": "beside",
    "from home": "remotely",
    "from the office|on-site|in person": "onsite",
    "read-only": "readonly",
    "valid (?:for|until|till|through)": "expires in",
    "ordered by": "sorted by",
    "by hand": "manually",
    "prior to|ahead of": "before",
    "half an hour": "30 minutes",
    "a dozen": "12",
    "per cent": "percent",
    "every (?:other|second)": "every 2",
    "once (?:a|an|per|every)": "every",
    "set up": "configure",
}

ARTICLES = _set(
    """a an the this that these those its their his her my our your it they them he she there which who what whose one
    ones and or but so as than then very really just quite strongly simply actually please always each every any both
    about around roughly approximately still currently yet already exactly ever itself when while where how ca wo"""
)
PREPOSITIONS = _set(
    """in on at to from by with for of into onto over under via through per within inside during as off beside behind
    near"""
)
PLACE_PREPOSITIONS = _set("in at on under inside beside behind near as to en im a em в 在 に")
COPULAS = _set("is are was were am be been being")
AUXILIARIES = COPULAS | _set("has have had do does did can could should shall will would may must gets get got")
NEGATIONS = _set("no not never cannot without nobody none neither nor non")
# Verbs and adjectives that deny what the rest of the sentence says. They are matched as written.
DENIALS = _set(
    """forbidden prohibited banned disallowed avoid avoids stopped quit lacks cancelled canceled dropped removed
    abandoned discontinued retired disabled unable ditched revoked forbids prohibits bans decommissioned"""
)
REASONS = _set("because since weil porque parce perche omdat")
CONDITIONS = _set("for if when unless during except")
ADDITIONS = _set("also too another additionally auch tambien aussi anche tambem ook также тоже 也 还 も")
# That something is not as it was.
CHANGES = _set(
    """now anymore instead moved switched changed migrated replaced replaces upgraded downgraded raised lowered
    increased decreased reduced bumped renamed rescheduled postponed relocated extended shortened updated pushed
    became took taken moving switching jetzt nun ahora maintenant desormais ora agora теперь 改 现"""
)

_SYNONYMS = _groups(
    """buy bought purchase; flat apartment; pill tablet; start begin began launch startup kick boot; end finish; need
    require necessary mandatory compulsory obligatory requirement; like love enjoy adore; dislike hate detest; prefer
    favour favor preference favourite favorite preferred; choose chose chosen pick select opt decide adopt settle;
    store keep kept save persist retain retention hold held; delete purge erase wipe remove clear; ignore skip bypass;
    fear afraid scared; later newer; blank empty; call name; send sent deliver forward; fetch retrieve pull load; show
    display; write wrote written rewrite rewritten; build built rebuild rebuilt; make made create generate produce; fix
    repair resolve solve patch; bug defect; error failure fail; big large; small little tiny; fast quick rapid; short
    brief concise terse succinct; answer reply response respond; limit cap maximum max ceiling; minimum min; admin
    administrator; app application; repo repository; db database; config configuration configure; doc documentation;
    prod production; dev development; env environment; auth authentication authenticate; postgres postgresql;
    kubernetes k8s; javascript js; folder directory; car vehicle; bike bicycle cycle; child children kid; mother mum
    mom; father dad; grandmother grandma granny; grandfather grandpa; doctor physician gp; film movie; photo picture
    image; holiday vacation; shop market; phone telephone cellphone; email mail; customer client; employee staff;
    colleague coworker; boss supervisor; cost price fee charge; pay paid payment; check verify validate inspect;
    approve approval signoff; own owner ownership; manage manager handle administer oversee; lead led leader head;
    maintain maintainer; meet met meeting; teach taught teacher; speak spoke spoken fluent; eat ate eaten; drive drove
    driven; give gave given; break broke broken; freeze froze frozen; sell sold; find found discover; live reside; job
    employ employer work; allergy allergic; expire expiry expiration lifetime ttl last; variable var; learn
    study; deploy deployment ship release publish; restart reboot; refresh renew rotate; retry attempt; change modify
    edit; close shut; reach reachable access accessible; include contain; licence license; colour color; grey gray;
    manual manually hand; automatic automatically auto; hard difficult; easy simple; main primary; depend dependency;
    slow sluggish; rubbish trash garbage; sofa couch; fridge refrigerator; birthday born; person people; 存 放 保 储"""
)
_CANONICAL = {words.stem(word): words.stem(group[0]) for group in _SYNONYMS for word in group}


@lru_cache(maxsize=20_000)
def key(word: str) -> str:
    """What a lower-case word has in common with its other forms and its synonyms."""
    stem = words.stem(word)
    return _CANONICAL.get(stem, stem)


def _keys(text: str) -> frozenset[str]:
    return frozenset(map(key, text.split()))


# Words that a paraphrase adds or drops freely.
_LIGHT_VERBS = _keys(
    """use run ran go goes went come came take make set put happen occur locate sit base host cause prove turn mean
    allow permit enable support provide offer serve schedule last stay remain choose keep live call listen fall found
    want follow power"""
)
LIGHT = _LIGHT_VERBS | _keys(
    """we i me us you user team default new total all only time number value place version size day way able due long
    old amount level usually normally typically"""
)
VERBS = _LIGHT_VERBS | _keys(
    """own manage lead maintain need like dislike prefer start end close open cost work expire depend include return
    send write read speak eat drink drive play meet review approve pay buy target point report retry weigh leave"""
)
# Past events of these kinds happen again and again, so two of them do not contradict each other.
EVENTS = _set(
    """fixed added deployed released shipped merged paid sent visited met ran walked ate drank watched read called
    ordered reviewed closed opened wrote finished completed attended tested failed crashed spent received saw went
    played resolved created reported booked flew cooked talked spoke discussed restarted learned learnt todo"""
)
# What can have many objects at once: liking tea does not rule out liking coffee.
MANY = _keys(
    """like dislike support include allergic speak know play own have has visit enjoy accept offer collect learn study
    read watch eat drink need depend integrate expose export import provide sell teach cover maintain review attend
    contribute interested friend available translate contain monitor track follow want grow handle test compatible
    crash fail appear good"""
)
# What only one does or is at a time.
ROLES = _keys(
    """own lead manage maintain oncall assign chair captain organise organize coordinate approve run host
    betre leite veran zusta respo gere dirig manti отвеч 责 担"""  # in other languages, a key is a word's first letters
)
# What has one value at a time.
ATTRIBUTES = _keys(
    """default main prefer current name title role job status state level mode theme format language colour provider
    vendor owner manager lead address location city branch password code style method strategy policy type unit
    currency timezone editor shell font priority venue topic goal target destination framework engine brand model
    convention region nickname username surname diet major
    farbe leite respo nombr coule defau prede padra 责 担 默 版 色 名 址"""
)
PLACING = _keys("store live locate host base park work sit stay meet happen run hide hidden hang deploy write go goes")
SOLE_OBJECT = _keys("drive call marry default target report")
# A number after one of these names a thing, and does not measure it.
NUMBERED = _keys(
    "issue ticket bug pr invoice order sprint step chapter phase rule task item question episode case sample trial"
)

# Words that say which of several things is meant. A text with one is not about the same thing as a text without.
QUALIFIERS = _keys(
    """staging production dev sandbox canary remote internal external inbound outbound before after
    next previous former some most few might maybe sometimes rarely weekend weekday
    summer winter spring autumn mobile desktop web ios android linux windows macos frontend backend free premium guest
    sister brother mother father wife husband partner son daughter friend boss grandmother grandfather neighbour
    north south east west upper lower upstairs downstairs secondary replica spare"""
)
COUNTERPARTS = [
    frozenset(map(key, group))
    for group in _groups(
        """minimum maximum; start end; open close; read write; import export; upload download; input output;
        send receive; buy sell; arrive leave depart; checkin checkout; request response; encrypt decrypt; push pull;
        create delete; breakfast lunch dinner; width height depth length weight; cat dog; lend borrow"""
    )
]
OPPOSITES = [
    frozenset(map(key, group))
    for group in _groups(
        """like dislike; need optional; public private; true false; light dark; open close; up down; high low; big
        small; fast slow; hot cold; warm cool; short long; short detailed; short verbose; early late; good bad; pass
        fail; succeed fail; accept reject; approve reject; approve deny; allow deny; allow block; include exclude;
        increase decrease; rise fall; win lose; won lost; manual automatic; online offline; sync async; left right;
        ascending descending; hide show; hidden visible; free paid; cheap expensive; easy hard; full empty; alive dead;
        married single; married divorced; positive negative; present absent; strict lenient; above below; more less;
        stateful stateless; lazy eager; formal casual; indoor outdoor; indoors outdoors; permanent temporary; remote
        onsite; work broken; better worse; higher lower; faster slower; safe dangerous; wet dry; loud quiet; inside
        outside; start stop; keep discard; stable flaky; uppercase lowercase; metric imperial; parallel sequential;
        parallel serial; optimistic pessimistic; shared dedicated; enable disable; pause run; readonly writable; single
        double; single multiple; absolute relative; static dynamic; local global; horizontal vertical; portrait
        landscape; plain encrypt; plaintext encrypt; implicit explicit; soft hard; thick thin; wide narrow; heavy
        lightweight; strong weak; busy idle; busy free; busy available; awake asleep; ill healthy; sick well; rent own;
        gross net; odd even; top bottom; front back; major minor; draft final; active archived; open protected; active
        idle; active passive; lock unlock; allow reject; ignore respect; singular plural; fixed variable; oldest
        newest; older newer; cheaper dearer; fresh stale; simple complex; clean dirty; early delayed; success fail; up
        broken; deprecated recommend; deprecated support; anonymous name; compress raw; junior senior"""
    )
]
NEGATING_PREFIXES = ("un", "in", "im", "ir", "il", "dis", "de", "des", "non", "a", "не")

# Values of one kind, of which a thing usually has one.
_KINDS = {
    "colour": "red orange yellow green blue purple pink brown black white grey silver gold beige navy teal",
    "database": "postgres mysql mariadb sqlite mongodb oracle dynamodb cassandra cockroachdb couchdb",
    "cache": "redis memcached valkey",
    "broker": "kafka rabbitmq nats pulsar sqs activemq",
    "language": "python java kotlin rust golang ruby php typescript javascript scala elixir swift csharp cplusplus",
    "interface": "react vue angular svelte ember",
    "framework": "django flask fastapi rails laravel",
    "cloud": "aws gcp azure hetzner heroku digitalocean vercel netlify",
    "packages": "npm pnpm yarn bun pip poetry uv conda pipenv maven gradle",
    "bundler": "webpack vite rollup esbuild",
    "tests": "pytest unittest jest vitest mocha",
    "integration": "jenkins circleci buildkite travis",
    "editor": "vim neovim emacs vscode intellij pycharm",
    "shell": "bash zsh powershell",
    "containers": "docker podman",
    "format": "json yaml toml xml csv parquet protobuf avro",
    "indentation": "tabs spaces",
    "drink": "tea coffee",
    "diet": "vegan vegetarian pescatarian",
    "fuel": "diesel petrol gasoline",
    "scale": "celsius fahrenheit kelvin",
    "status": "pending blocked done complete ongoing",
    "level": "low medium high critical beginner intermediate advanced",
    "season": "spring summer autumn winter",
    "seat": "aisle window",
}
KINDS = {key(word): kind for kind, members in _KINDS.items() for word in members.split()}

_WEEKDAYS = """montag lunes lundi lunedi maandag понедельник; dienstag martes mardi martedi terca dinsdag вторник;
    mittwoch miercoles mercredi mercoledi woensdag среду; donnerstag jueves jeudi giovedi donderdag четверг;
    freitag viernes vendredi venerdi sexta vrijdag пятницу; samstag sabado samedi sabato zaterdag субботу;
    sonntag domingo dimanche domenica zondag воскресенье"""
_MONTHS = """jan januar enero janvier gennaio; feb februar febrero fevrier febbraio; marz marzo; apr abril avril aprile;
    mai mayo maggio; juni junio juin giugno; juli julio juillet luglio; aug agosto aout; sep sept septiembre septembre;
    oct oktober octubre octobre; nov noviembre novembre; dec dezember diciembre decembre"""
CALENDAR = {
    word + plural: (kind, name)
    for kind, names, others in (("weekday", dates.WEEKDAYS, _WEEKDAYS), ("month", dates.MONTHS, _MONTHS))
    for name, group in zip(names, _groups(others), strict=True)
    for word in (name, *group)
    for plural in (("", "s") if kind == "weekday" else ("",))
}

UNSPACED_WEEKDAYS = {
    written: name
    for name, japanese, chinese, korean in zip(
        dates.WEEKDAYS, "月火水木金土日", "一二三四五六日", "월화수목금토일", strict=True
    )
    for written in (f"{japanese}曜日", f"星期{chinese}", f"周{chinese}", f"{korean}요일")
}

# Other languages. These apply only to a text that is not in English, where "die" and "son" mean something else.
FOREIGN_ARTICLES = _set(
    """der die das den dem des ein eine einen einem einer und sich es er sie wir ich jeden jede jedes mein meine unser
    el la los las un una unos y se lo que su sus mi cada le les l une du et c ce qui qu ses son sa mon ma chaque il i
    gli uno ogni che si o os as um uma seu sua het een и 的 了 着 个 都 中 里 を の ま す で し て い る 을 를 의"""
)
FOREIGN_PREPOSITIONS = _set(
    """im am um an auf bei mit von vom zu zum zur fur aus uber de del al en con por para a au aux dans sur avec par pour
    vers chez d di da della nel nella su per alle em na do dos com pelo pela op van met voor naar bij в на с по к из у
    在 于 由 に へ と 에"""
)
FOREIGN_COPULAS = _set(
    """ist sind wird werden war hat haben muss mussen es son esta estan fue tiene debe est sont ont doit e sono ha viene
    sao tem zijn wordt heeft 是 为 は が 은 는"""
)
FOREIGN_NEGATIONS = _set(
    """nicht kein keine keinen keiner nie niemals ohne nunca sin pas jamais ne n sans senza nao sem niet geen nooit
    inte ikke не нет никогда без 不 没 无 未 禁 않 안 없"""
)


IS = COPULAS | FOREIGN_COPULAS | {":", "="}
