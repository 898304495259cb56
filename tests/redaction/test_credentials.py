"""What counts as a credential, and what must be left alone."""

import hashlib
import json
import re
import subprocess
import sys
import textwrap
import uuid

import pytest
from made_up_keys import HEX, PLACES, Keys

from graphkb.redaction import credentials
from graphkb.redaction.credentials import MARK, mask, rule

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
    kinds = {each.kind for _, each in credentials._rules() if rule.compiled(each.pattern, re.ASCII)}
    assert len(kinds) > 190


def test_the_rules_read_a_bounded_part_of_a_text_for_each_word(monkeypatch):
    stretches = []
    monkeypatch.setattr(rule.Rule, "find", lambda _, __, since, until: stretches.append(until - since) or ())
    credentials.find(("token=a1." * 800 + " ") * 50 + "eyJa1-" * 100_000)
    assert 0 < max(stretches) < 11_000


def test_ordinary_text_loads_no_rules_and_none_of_the_packages_code_runs():
    script = """
import sys
from graphkb.redaction import credentials
credentials.mask("See https://example.com/docs/getting-started and m_7k2xq9d4fa: the API key is in the vault.")
print("graphkb.redaction.credentials.tokens" in sys.modules)
credentials.mask(sys.argv[1])
print("graphkb.redaction.credentials.tokens" in sys.modules, "secretscreen" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script, SHA1], text=True).split() == [
        "False",
        "True",
        "False",
    ]


PASSWORDS = [KEYS.draw(5) + "9k" + KEYS.draw(5), "Xk9!2mQ#7vLp&4z", "r8$Kq!v2#Lm9@xZ", "$ecr3tXk92", "Summer2024!"]


@pytest.mark.parametrize(
    "wording",
    [
        "postgres://app:{}@db/shop",
        "postgres://app:p@{}@db/shop",
        "app:{}@tcp(db:3306)/shop",
        "jdbc:oracle:thin:scott/{}@db:1521/x",
        "PGPASSWORD={} psql -h db",
        "host=db user=a password={} dbname=x",
        "DB_PASSWORD={}\nDB_PASS='{}'\nspring.datasource.password={}",
        'password: "{}"\nPOSTGRES_PASSWORD: {}',
        '{"dbPassword": "{}", "note": "{\\"passwd\\": \\"{}\\"}"}',
        "connect(user='a', password='{}'), $config['password'] = '{}';",
        "SECRET_KEY = 'django-insecure-{}(^w=*+)'",
        "curl -s \\\n  -u admin:{} https://ci.example.com, or curl --user 'admin:{}'",
        "mysql -u root -p{} shop; mysqldump -p'{}' shop",
        "docker login -u bob -p {} && sshpass -p {} ssh db && redis-cli -a {} && tool --password {}",
        "machine example.com login bob password {}\nmachine example.org\n  login ann\n  password {}",
        "CREATE USER a IDENTIFIED BY '{}'; ALTER ROLE b WITH PASSWORD '{}';",
        "<password>{}</password>",
        "| Password | {} |\n**Password:** `{}`",
        "Log in with password: {}.",
    ],
)
def test_a_password_is_known_by_its_name_or_its_place(wording):
    whole = wording.replace("p@{}", "{}").replace("django-insecure-{}(^w=*+)", "{}").replace("{}", MARK)
    assert [mask(wording.replace("{}", each)) for each in PASSWORDS] == [whole] * len(PASSWORDS)
    assert mask(whole) == whole


@pytest.mark.parametrize(
    "wording",
    ["The password for staging is {}.", "| API key | {} |", "| Access token | `{}` |", "<authToken>{}</authToken>"],
)
def test_a_key_is_known_by_its_name_in_a_sentence_a_table_or_a_tag(wording):
    assert mask(wording.replace("{}", KEYS.draw(32))) == wording.replace("{}", MARK)


@pytest.mark.parametrize(
    "value",
    [
        *("get_password()", "os.environ['DB_PASSWORD2']", "b64decode(blob)", "form.password1", "new_password2"),
        *("password1", "Optional[str]", "$this->password2", "$DB_PASSWORD2", "$s3Password", "${K8S_PASS}", "%DB_PW1%"),
        *("{{ vault_pw2 }}", "<your-password-1>", "********", "changeme", "required|min:8", "varchar(255)"),
        *("argon2id", f"$2b$12${KEYS.draw(53)}", f"pbkdf2_sha256$600000${KEYS.draw(22)}", "base64-encoded"),
        *("1Password", "1Password/Engineering", "op://prod/db1/password", "/run/secrets/db1", "prod/db-2024"),
        *("2024-03-12T10:00", "ann2@example.com", "请输入至少8位的密码然后继续"),
    ],
)
def test_what_only_stands_for_a_password_is_kept(value):
    for wording in ("password={}", 'DB_PASSWORD: "{}"', "The password is {}.", "mysql -p{} shop", "| Password | {} |"):
        assert mask(text := wording.replace("{}", value)) == text


def test_other_options_and_names_are_kept():
    text = """docker run -u 1000:1000 -p 127.0.0.1:8080:80 mysql -p3306:3306; mkdir -p build2024x; bypass=Route66East
    secretName: tls-cert-7f9c8d6b5, secret: tls-cert-7f9c8d6b5, password_hash: Xk92mQ7vLp, PWD=/srv/app2
    Password::min(8)->letters(), 'Password: '.$input->get('password'), sms://API_KEY:APP_KEY@default?from=NAME"""
    assert mask(text) == text
