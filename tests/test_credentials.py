"""What counts as a credential, and what must be left alone."""

import hashlib
import json
import subprocess
import sys
import textwrap
import uuid

import pytest
from made_up_keys import HEX, PLACES, Keys

from graphkb.rules import credentials
from graphkb.rules.credentials import MARK, mask, rule

KEYS = Keys()
SHA1, SHA256 = hashlib.sha1(b"").hexdigest(), hashlib.sha256(b"").hexdigest()
UUID = uuid.uuid5(uuid.NAMESPACE_DNS, "shop")


@pytest.mark.parametrize("provider", KEYS.by_shape())
def test_a_providers_key_is_masked_wherever_it_stands(provider):
    for key in (Keys(seed).by_shape()[provider] for seed in range(3)):
        for place in PLACES:
            # An underscore that closes an emphasis may be the key's own.
            assert mask(place.replace("{}", key)).replace("_", "") == place.replace("{}", MARK).replace("_", "")


@pytest.mark.parametrize(("wording", "secret"), KEYS.by_context().items(), ids=range(len(KEYS.by_context())))
def test_a_secret_without_a_shape_is_known_by_what_stands_around_it(wording, secret):
    masked = mask(wording.replace("{}", secret))
    assert MARK in masked and secret[:5] not in masked and secret[-5:] not in masked
    assert masked.endswith(wording.partition("{}")[2])
    assert mask(masked) == masked


@pytest.mark.parametrize("kind", ["", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED "])
@pytest.mark.parametrize(
    "written",
    [
        str,
        json.dumps,
        lambda key: key.replace("\n", "\r\n"),
        lambda key: key.replace("\n", " "),
        lambda key: "key: |\n" + textwrap.indent(key, "    "),
        lambda key: textwrap.indent(key, "> "),
        lambda key: key.replace("-\n", "-\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00FF\n\n", 1),
        lambda key: key.rsplit("\n", 2)[0],
    ],
)
def test_a_private_key_is_masked_and_the_lines_after_it_keep_their_numbers(kind, written):
    key = KEYS.private_key(kind, size=392)
    text = f"Before\n{written(key)}\nAfter it"
    masked = mask(text)
    assert not any(line in masked for line in key.splitlines()[1:-1])
    assert (masked.count(MARK), masked.count("\n"), masked.splitlines()[-1]) == (1, text.count("\n"), "After it")


@pytest.mark.parametrize(
    "text",
    [
        f"Fixed in {SHA1}; the image is shop@sha256:{SHA256}, from docker://shop:3.8@sha256:{SHA256}",
        f"Netlify commit: {SHA1}, Sentry release: {SHA256}, Sourcegraph shows {SHA1}",
        f"cache key: {SHA256}\nidempotency_key={UUID}\nHeroku app: {UUID}\napi_key_id: {UUID}",
        f"Twilio account AC{KEYS.draw(32, HEX)}, customer cus_{KEYS.draw(14)}, Discord client id: 123456789012345678",
        f"next_page_token: {KEYS.draw(40)}, integrity: sha512-{KEYS.draw(86)}==, token: 0x{KEYS.draw(40, HEX)}",
        f"ClientRequestToken: {UUID}, lock_token={UUID}, arn:aws:secretsmanager:eu-west-1:1:secret:ShopDb2Key-a1b2c3",
        f"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5{KEYS.draw(48)} ann@laptop",
        KEYS.private_key().replace("OPENSSH PRIVATE KEY", "CERTIFICATE"),
        "A key begins with -----BEGIN PRIVATE KEY----- and ends with -----END PRIVATE KEY-----.",
        "postgres://user:password@localhost, mysql://u:${DB_PASSWORD}@db, redis://:<password>@cache, ssh://git@host:22",
        "http://localhost:8080/@ann, http://host:80?mail=ann@example.com, https://example.com/a:b@c",
        "GITHUB_TOKEN=ghp_" + "x" * 36 + "\nOPENAI_API_KEY=sk-proj-your-own-key-goes-here-and-nowhere-else",
        "api_key = settings.openaiApiKeyForProduction\nsecret: my-application-secret-v2\ntoken = createAccessToken2(a)",
        "Bearer authentication-scheme, hf_hub_download_with_a_rather_long_name, s.someRatherLongMethodName",
    ],
    ids=range(14),
)
def test_hashes_ids_public_keys_and_placeholders_are_kept(text):
    assert mask(text) == text


def test_every_rule_compiles_in_python():
    kinds = {each.kind for _, each in credentials._rules() if rule._compiled(each.pattern)}
    assert len(kinds) > 190


def test_the_rules_read_a_bounded_part_of_a_text_for_each_word(monkeypatch):
    stretches = []
    monkeypatch.setattr(rule.Rule, "find", lambda _, __, since, until: stretches.append(until - since) or ())
    credentials.find(("token=a1." * 800 + " ") * 50 + "eyJa1-" * 100_000)
    assert 0 < max(stretches) < 11_000


def test_ordinary_text_loads_no_rules_and_none_of_the_packages_code_runs():
    script = """
import sys
from graphkb.rules import credentials
credentials.mask("See https://example.com/docs/getting-started and m_7k2xq9d4fa: the API key is in the vault.")
print("graphkb.rules.credentials.gitleaks" in sys.modules)
credentials.mask(sys.argv[1])
print("graphkb.rules.credentials.gitleaks" in sys.modules, "secretscreen" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script, SHA1], text=True).split() == [
        "False",
        "True",
        "False",
    ]
