"""The tokens that gitleaks' rules lack, know in one length only, or find only where a variable names them."""

from graphkb.redaction.credentials.rule import END, START, Rule


def _shaped(kind: str, keywords: str, pattern: str, *, vague: bool = False) -> Rule:
    return Rule(kind, tuple(keywords.split()), START + pattern + END, vague)


PROVIDERS = (
    _shaped("anthropic-api-key", "sk-ant-", r"sk-ant-[a-z]{3,5}\d\d-[\w-]{32,}"),
    _shaped("openai-api-key", "sk-", r"sk-(?:proj|svcacct|admin)-[\w-]{32,}"),
    _shaped("api-key", "sk-", r"sk-(?:or-v1-)?[A-Za-z0-9]{32,}", vague=True),
    _shaped("atlassian-api-token", "atatt3", r"ATATT3[\w=-]{100,}"),
    _shaped("aws-access-token", "akia asia", r"A[KS]IA[A-Z0-9]{16}"),
    _shaped("aws-bedrock-api-key", "bedrock-api-key-", r"bedrock-api-key-[\w+/]{28,}=*"),
    _shaped("azure-client-secret", "q~", r"[\w~.-]{3}[78]Q~[\w~.-]{30,33}[\w~-]"),
    _shaped("azure-key", "jqqj9", r"[A-Za-z0-9]{52}JQQJ9[A-Za-z0-9]{27,}=*"),
    _shaped("azure-key", "accountkey= accesskey=", r"(?:Account|SharedAccess)Key=([A-Za-z0-9+/]{40,}=*)"),
    _shaped("azure-sas-signature", "sig=", r"(?<=[?&;])sig=([A-Za-z0-9+/%]{43,}(?:=|%3[Dd]))"),
    _shaped("discord-bot-token", ".", r"[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,40}", vague=True),
    _shaped("discord-webhook", "/api/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d{17,20}/([\w-]{60,})"),
    _shaped("docker-token", "dckr_", r"dckr_[po]at_[\w-]{27,}"),
    _shaped("figma-token", "figd_", r"figd_[\w-]{40,}"),
    _shaped("gitlab-token", "glpat- glrt-", r"gl(?:pat|rt)-[\w-]{27,300}\.[0-9a-z]{2}\.[0-9a-z]{9}"),
    _shaped("google-oauth-secret", "gocspx-", r"GOCSPX-[\w-]{28,}"),
    _shaped("google-oauth-token", "ya29. 1//0", r"(?:ya29\.(?:[a-z]\.)?|1//0)[\w-]{40,}", vague=True),
    _shaped("groq-api-key", "gsk_", r"gsk_[A-Za-z0-9]{48,}"),
    _shaped("huggingface-access-token", "hf_", r"hf_[A-Za-z0-9]{34,}", vague=True),
    _shaped("langsmith-api-key", "lsv2_", r"lsv2_(?:pt|sk)_[a-f0-9]{32}_[a-f0-9]{10}"),
    _shaped("mailchimp-api-key", "-us", r"[a-f0-9]{32}-us\d{1,2}(?!-)"),
    _shaped("netlify-token", "nfp_", r"nfp_[A-Za-z0-9]{36,}"),
    _shaped("perplexity-api-key", "pplx-", r"pplx-[A-Za-z0-9]{48,}"),
    _shaped("pypi-upload-token", "pypi-age", r"pypi-AgE[\w-]{50,}"),
    _shaped("replicate-token", "r8_", r"r8_[A-Za-z0-9]{37,}"),
    _shaped("slack-token", "xox", r"xox[abeprs]-(?:\d{1,14}-){1,4}[A-Za-z0-9]{16,}"),
    _shaped("sourcegraph-access-token", "sgp_", r"sgp_(?:\w{5,16}_)?[a-f0-9]{40}"),
    _shaped("square-token", "sq0 eaaa", r"(?:sq0(?:atp|csp)-[\w-]{22,}|(?<![/\n])EAAA[\w-]{60}(?![\w+/=-]))"),
    _shaped("stripe-webhook-secret", "whsec_", r"whsec_[A-Za-z0-9+/]{32,}=*"),
    _shaped("supabase-key", "sbp_ sb_secret_", r"(?:sbp_[a-f0-9]{40}|sb_secret_[\w-]{31,})"),
    _shaped("tailscale-key", "tskey-", r"tskey-[a-z]{3,8}-[A-Za-z0-9]{8,24}-[A-Za-z0-9]{20,}"),
    _shaped("teams-webhook", "/incomingwebhook/", r"IncomingWebhook/([a-f0-9]{32}/[\w/-]{36,})"),
    _shaped("telegram-bot-api-token", ":a", r"(?:bot)?(\d{8,12}:A[\w-]{33,35})"),
    _shaped("xai-api-key", "xai-", r"xai-[A-Za-z0-9]{64,}"),
    # Forty characters of base64 are known only by what stands before them: the key's id, as in AWS's CSV, or its name.
    Rule(
        "aws-secret-key",
        ("akia", "asia", "secret"),
        r"(?:A[KS]IA[A-Z0-9]{16}|(?i:secret[ _-]?access[ _-]?key|aws[ _-]secret))(?s:.{1,60}?)"
        r"(?<![A-Za-z0-9+/])(?![0-9a-f]{40})([A-Za-z0-9+/]{40})(?![A-Za-z0-9+/=])",
        vague=True,
    ),
)

# The others are known by a name before them.
_QUOTES = r"""[\\"'`*]{0,3}"""
_ASSIGNED = rf"{_QUOTES} {{0,8}}(?::=?|=>?|[|>]){_QUOTES} {{0,8}}{_QUOTES}"
_TOLD = rf"(?: for [\w .-]{{1,30}}?)?(?: is:?)?[ ,]{_QUOTES}"
_VALUE = r"(?!0x|sha\d|[./~])([\w+/~-][\w+/.~-]{18,}[\w+/~-]=*)(?![\w+/(~-])"
_NAME = (
    r"(?:(?:api|access|secret|auth|account|app|master|subscription|signing|encryption)[ _-]?key"
    r"|(?:api|access|auth|bot|refresh|session)[ _-]?token|(?:client|api|app|signing|webhook)[ _-]?secret)"
)
# "Token" and "secret" alone also name a place in a list, a request's UUID, or a part of an AWS resource's name.
_BARE_NAME = r"(?:passw(?:or)?d|(?<!:)secret|(?<![a-z])(?<!page.)(?<!next.)(?<!continuation.)token)"
_NO_UUID = r"(?!\w{8}-\w{4}-\w{4}-)"

GENERAL = (
    _shaped("jwt", ".eyj .eya", r"ey[JA][\w-]{10,4000}\.ey[JA][\w-]{6,}\.[\w-]{16,}"),
    Rule(
        "bearer-token",
        ("bearer",),
        rf"(?i)bearer(?:[ \t]{{1,3}}|%20){_QUOTES}([\w+/|.~-]{{15,}}[\w+/~-]=*)",
        vague=True,
    ),
    Rule(
        "authorization-header",
        ("authorization",),
        rf"(?i)authorization{_QUOTES}[ :=>,]{{1,4}}{_QUOTES}(?:basic|token|bot|api-?key) ([\w+/.-]{{15,}}[\w+/-]=*)",
        vague=True,
    ),
    Rule("secret", ("key", "token", "secret"), f"(?i){_NAME}(?:{_ASSIGNED}|{_TOLD}){_VALUE}", vague=True),
    Rule("secret", ("passw", "token", "secret"), f"(?i){_BARE_NAME}{_ASSIGNED}{_NO_UUID}{_VALUE}", vague=True),
)
