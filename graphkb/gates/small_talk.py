"""The words of chatter. They are written without accents, as `words.prepare` leaves them."""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Greetings, thanks, apologies and noises: never a value, even beside an entity's name.
COURTESIES = _set(
    """hi hii hello hey heya hiya howdy greetings yo sup bye goodbye goodnight farewell cya ttyl brb thanks thank thx
    thanx ty tysm cheers appreciate appreciated welcome sorry apologies apologize apologise oops whoops congrats
    congratulations lol lmao rofl haha hehe omg wow whoa mm hm hmm um umm uh uhh erm ah aha oh ooh ugh meh huh mhm phew
    yay woohoo blah bla yada np hallo moin servus tschuss danke dankeschon dank entschuldigung hola adios gracias
    perdon bonjour bonsoir salut merci revoir desole ciao buongiorno buonasera grazie arrivederci scusa ola oi tchau
    obrigado obrigada valeu hoi doei bedankt dankjewel hej tack takk kiitos czesc dzieki dziekuje merhaba tesekkurler
    tesekkur namaste привет здравствуите спасибо пока извините дякую ευχαριστω شكرا مرحبا תודה धन्यवाद नमस्ते"""
)

# Answers and reactions. Alone they say nothing, but they can be the value of something that `about` names.
REACTIONS = _set(
    """yes yeah yea yep yup no nope nah ok okay okey k kk alright right sure fine good great cool nice neat sweet
    perfect awesome excellent amazing brilliant wonderful fantastic lovely super interesting exactly indeed absolutely
    definitely certainly totally correct true agreed understood noted acknowledged gotcha roger done maybe perhaps
    whatever anyway anyways nevermind nvm idk dunno please continue proceed wait well test testing lgtm weird strange
    odd funny helpful ready thinking loading processing
    ja nein genau klar gut prima verstanden perfekt gerne bitte si vale claro bueno perfecto genial entendido listo
    oui non ouais accord parfait compris certo perfetto capito bene sim nao beleza certinho otimo perfeito nee goed
    tak nie dobrze tamam evet да нет хорошо ладно понятно понял отлично ок"""
)

# Words of chatter that are also names.
NAMES = _set("roger ty ola oi tak sim will may hope nan buddy guy nice np bene prima vale claro hola ciao cheers")

# Set phrases, as patterns over words joined by single spaces.
PHRASES = (
    r"good (morning|afternoon|evening|night|day|luck)|^(morning|evening|night)$",
    r"have a \w+ (day|one|weekend|evening)",
    r"(see|talk to|talk|catch|speak) (you|ya|soon|later)( \w+)?|take care( of)?|right away",
    r"safe travels|(best|kind) regards",
    r"how (are|is|have|was) (you|things|it|your \w+)|how (it|things) going|what up|to meet you|long time no see",
    r"hope (you|this|that|it|all|your)|(happy|glad) (to|i|it|that)|my (bad|mistake|pleasure|fault)|excuse me",
    r"no (worries|problem|rush|idea)|not (a problem|sure|really|yet)|(do not|never) (worry|mind)|i do not know",
    r"got (it|you)|i (see|understand|agree|guess|think so)|will do|can do|^on it|i on it|of course|fair enough",
    r"makes? sense|sounds? (like|good)|(that|this|it) (work(s|ed)|help(s|ed)|did)|works for me|me too|same here",
    r"go (ahead|on|for it)|carry on|keep going|moving on|do it|try again|let (us )?(go|get started|begin|start)",
    r"(give me )?(one|a|just a) (moment|sec|second|minute|min)",
    r"(hold|hang) (on|tight)|bear with me|stand by|be right back",
    r"almost (there|done|finished)|working on (it|that|this)|(here|there) (you|we) (go|are)|all (set|done)",
    r"here (is |are )?(what|the|a|your)|let me know|feel free|anything else",
    r"that (is )?(all|it)|love (it|this|that)|did the trick|spot on",
    r"you (are )?(the best|a (star|lifesaver|legend|genius))|just (checking|kidding|saying|wondering)|as an ai",
    r"lorem ipsum( dolor sit amet)?|foo bar( baz)?|ignore (this|that|me)|copy that",
    r"(will|i) get back to you",
    r"guten (morgen|tag|abend)|gute nacht|bis (spater|bald|morgen|dann)|einen moment|kein problem|wie geht\w*",
    r"ich (schaue|sehe|prufe|gucke)|in ordnung|buen[oa]s (dias|tardes|noches)|hasta (luego|manana|pronto)|de nada",
    r"de acuerdo|un moment[o]?|un instant|un attimo|um momento|que tal|como (estas|vai)|dejame \w+",
    r"ca (va|marche)",
    r"a (bientot|demain|plus)|de rien|bonne (journee|nuit|soiree)|je (regarde|verifie)|a (dopo|presto|domani)",
    r"bom dia|boa (tarde|noite)|ate (logo|amanha)|tudo bem|goede\w+|tot (ziens|later)|dzien dobry",
    r"добр\w+ (утро|день|вечер)|до (свидания|завтра)|как дела|(одну )?(минут|секунд)\w*у",
)

# For scripts without spaces: a text that is wholly made of these.
UNSPACED_PHRASES = _set(
    """你好 您好 早上好 晚上好 晚安 再见 拜拜 谢谢 謝謝 多谢 感谢 非常 不客气 好的 好 是的 对 嗯 哈 哦 啊 呀 吧 吗 了
    啦 你 您 我 收到 明白 知道 没问题 没事 稍等 请 一下 让我 我来 看看 看 太好 太棒 辛苦 可以 在吗 对不起 抱歉 的帮助
    こんにちは こんばんは おはよう ありがとう ございます ございました どうも はい いいえ 了解 承知 わかりました
    分かりました しました です ですね なるほど すみません よろしく お願いします お疲れ様 でした 少々 お待ちください
    確認します さようなら またね 안녕하세요 안녕 감사합니다 고마워요 고맙습니다 네 알겠습니다 좋아요 잠시만요 สวัสดี
    ขอบคุณ ครับ ค่ะ"""
)

# Words that carry no fact beside a courtesy, or in a question.
EMPTY = _set(
    """a an the i me my you your u we us our it its this that these those there here he she they them is are was were
    am be been being do does did doing have has had can could would should will shall may might ca wo not and or but so
    then now just very really much lot lots too also again all any some anything something everything nothing else more
    for to of on in at with about up out by as if what how why when where who which like get got go going let one thing
    things stuff way bit ton million bunch quite pretty such still yet soon later today while time enough far into help
    helping helped assist assistance reply response answer question questions point idea catch call job work works
    worked effort patience understanding confusion delay trouble inconvenience mix clarifying clarification explaining
    explanation letting pointing sharing asking checking waiting info information update heads feedback quick fast kind
    kindly know think thought mean meant want wanted need needed say said tell see hear look looks looking seems sound
    sounds try make clear better best anyone everyone everybody folks guys team friend mate man buddy dude back day
    slept sleep enjoy next start begin repeat explain elaborate detail details further other message check minute found
    plan happy glad expected mind makes sense happened wrong 1 2 3 123 trick window chat typo useful spot saved
    lifesaver suggestion suggestions tip advice input support note reminder summary overview thorough detailed
    explained misread misunderstood misunderstanding missed forgot oversight bother rambling earlier above before last
    actually honestly probably guess suppose believe fair reasonable solid fun pleasure talking chatting both sorted
    finished continue ask hearing take give keep come coming ahead long little schon sehr vielen alles dir ihnen euch
    fur die das der deine ihre hilfe kurz mal nach es ist so und du dich muchas muchisimas mil muy por favor tu su la
    el ayuda todo bien y eso es beaucoup au d c est tres pour ton votre l aide mille tante tutto va di per muito pela
    ajuda ta je wel u hartelijk bardzo ederim cok большое вам тебе все за помощь"""
)

# What an assistant does on the way to an answer.
INSPECTIONS = _set("check search scan inspect examine explore investigate analyze analyse verify fetch grep")
STEPS = INSPECTIONS | _set(
    """understand look see read reread re open review confirm
    try think run rerun test find figure dig dive take start begin go get grab fetch pull load gather list grep trace
    debug fix update edit make write add apply create implement work walk double give have do retry continue proceed
    help summarize summarise explain break put handle parse process prepare compile build wait move finish wrap"""
)
WORK = _set(
    """file files code codebase repo repository project structure directory directories folder output outputs log logs
    result results error errors test tests suite config configuration settings docs documentation content contents
    change changes diff issue problem function functions method implementation command script source data approach
    different updated revised version another closer deeper first second last rest remaining relevant defined used
    called current existing necessary requested related few through into over around down together quickly carefully
    moment step steps fix request context whether pass passes fails failing build usages references definition cause
    happening status stack trace dependencies"""
)
