import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from followspot.events import Event, FileReport, Message, ReadReport, ToolCall, ToolResult, Usage
from followspot.masking import Masker, mask
from followspot.tools.status import printed_by
from tests.fold.harness import Folded, patch, read
from tests.support.events import info, message, run, use
from tests.support.redis_contents import everything_in

# Put together here, so that no scanner takes this file for a leak.
BODY = "Zx9" * 16
SECRETS = [
    ("AKIA" + "Q7" * 8, "{}"),
    ("ghp_" + BODY, "git clone https://{}@host/repo"),
    ("github_pat_" + BODY, "{}"),
    ("glpat-" + BODY, "{}"),
    ("AIza" + BODY[:35], "?key={}"),
    ("xoxb-" + BODY, "{}"),
    ("sk_live_" + BODY, "{}"),
    ("sk-ant-api03-" + BODY, "first line\n{}"),
    ("npm_" + BODY[:36], "{}"),
    (f"eyJ{BODY}.eyJ{BODY}.{BODY}", "{}"),
    (BODY, 'curl -H "Authorization: Bearer {}"'),
    ("p@ss:w0rd", "postgres://shop:{}@db/shop"),
    ("hunter2", "redis://:{}@localhost"),
    ("hunter2", "export DB_PASSWORD={} && make"),
    ("correct horse", 'password = "{}"'),
    ("hunter2", '{{"api_key": "{}"}}'),
    ("hunter2", "mysql --password={}"),
    ("hunter2", "deploy --token {} now"),
    (BODY, "aws_secret_access_key = {}"),
    (BODY, "-----BEGIN RSA PRIVATE" + " KEY-----\n{}\n-----END RSA PRIVATE KEY-----"),
    (BODY, "-----BEGIN PRIVATE" + " KEY-----\nProc-Type: 4,ENCRYPTED\n{}"),
    (BODY, 'key = ("-----BEGIN PRIVATE' + ' KEY-----\\n"\n  "{}\\n"\n  "-----END PRIVATE KEY-----")'),
    ("hunter2", "db:\n  password: {}\n"),
    ("S3cr!t@x", "spring.datasource.password={}"),
    ("hunter2", "DB_PASS={}"),
    ("ab&cdefgh", "DB_PASSWORD={}"),
    (BODY, "SECRET_KEY_BASE={}"),
    ("hunter2", 'password   = "{}"'),
    ("hunter2", 'password := "{}"'),
    ("hunter2", "'password' => '{}',"),
    ("hunter2", 'api_key: str = "{}"'),
    ("hunter2", 'os.environ["API_KEY"] = "{}"'),
    ("hunter2", "az login --client-secret '{}'"),
    ("hunter2", "curl -s -u admin:{} http://host"),
    ("hunter2", "mysql -u root -p{} shop"),
    ("hunter2", "sshpass -p {} ssh host"),
    ("hunter2", "docker login -u me -p {}"),
    ("hunter2", "redis-cli -a {} ping"),
    ("hunter2", "smtp://me@shop.example:{}@mail"),
    ("swordfish", "Server=db;Password={};"),
    (BODY + "==", "AccountName=a;AccountKey={};"),
    (BODY, "curl -H 'Authorization: token {}'"),
    (BODY, "https://api.telegram.org/bot123:{}/sendMessage"),
    ("whsec_" + BODY, "{}"),
    ("ya29." + BODY, "{}"),
]


@pytest.mark.parametrize(("secret", "place"), SECRETS, ids=range(len(SECRETS)))
def test_a_secret_is_masked_in_text_and_inside_json(secret, place):
    text = place.format(secret)

    assert secret[-6:] not in mask(text)
    assert "‹masked" in mask(text)
    assert mask(text).count("\n") == text.count("\n")
    assert mask(mask(text)) == mask(text)
    assert secret[-6:] not in json.loads(mask(json.dumps({"command": text})))["command"]


@pytest.mark.parametrize(
    "text",
    [
        "git checkout task-fix-the-cart-total-rounding",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "token = next(tokens)",
        "def check(password: str) -> bool:",
        "API_TOKEN=$API_TOKEN make",
        "http://localhost:8080/@types/node",
        "max_tokens=4096, Basic authentication",
        "Client(access_token=access_token, openai_api_key=settings.key, auth_token=value)",
        'print("token: " + token)',
        'getpass("Password: ").strip()',
        "API_TOKEN=os.environ.get(name)",
        "API_TOKEN: string;\nSECRET: Optional[str]",
        "token = base64_encoded",
        "http://localhost:8080?mail=a@b.example",
        "mysql -u root -p shop && mkdir -p build && docker run -u 1000:1000 -p 80:80 web",
        "grep -l -- -----BEGIN PRIVATE" + " KEY----- deploy/certificates/production\nmake test",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    "start", ["eyJ", "sk-", "://a:", "Bearer ", "token=", "curl ", "-----BEGIN PRIVATE" + " KEY-----", "a"]
)
def test_text_made_to_be_slow_is_got_through(start):
    """In quadratic time, this would not end within the tests' limit."""
    assert mask(start * (500_000 // len(start)) + " end").endswith(("end", "›"))


def test_a_long_value_that_ends_like_code_is_not_scanned_again_from_each_name():
    assert mask("token=1" * 200_000 + "(") == "token=‹masked›("


@given(st.text(), st.text())
def test_a_key_is_found_whatever_is_around_it(before, after):
    assert BODY not in mask(f"{before} ghp_{BODY} {after}")


def test_an_event_is_masked_throughout_but_keeps_its_ids():
    masker, key = Masker([r"ACME-(?P<secret>\d+)"]), "ghp_" + BODY
    call = ToolCall(session_id=key, call_id="c", tool="t", arguments={"env": [{"db_password": "x"}], key: "ACME-12"})

    masked = masker.event(call)

    assert masked.session_id == key
    assert masked.arguments == {"env": [{"db_password": "‹masked›"}], "‹masked:github›": "ACME-‹masked›"}


def test_arguments_are_masked_as_text_and_as_argv():
    def masked(arguments):
        call = ToolCall(session_id="s", call_id="c", tool="t", arguments=arguments)
        return Masker([r"licence: (?P<secret>\S+)"]).event(call).arguments

    assert json.loads(masked('{"content": "licence: 12\\nnext"}')) == {"content": "licence: ‹masked›\nnext"}
    assert masked('{"content":"licence: ‹masked›"}') == '{"content":"licence: ‹masked›"}'
    assert masked('{ "path":  "a" }') == '{ "path":  "a" }'
    assert masked({"command": ["db", "--password", "x", "go"]}) == {"command": ["db", "--password", "‹masked›", "go"]}


def test_a_masked_key_leaves_reads_and_patches_their_lines():
    lines = ["-----BEGIN PRIVATE" + " KEY-----", BODY, "+" + BODY, "-----END PRIVATE KEY-----"]
    numbered = "".join(f"{number:6}\t{line}\n" for number, line in enumerate(lines, 1))
    added = "*** Begin Patch\n*** Add File: /b\n" + "".join(f"+{line}\n" for line in lines) + "*** End Patch"
    events = msgspec.convert([*read("r", "/a", numbered), *patch("p", added)], list[Event])

    folded = Folded([Masker().event(event) for event in events])

    assert folded.action("r")["read"]["lines"] == [line.replace(BODY, "‹masked:private-key›") for line in lines]
    assert folded.diffs("p") == [("/b", "patch", 4, 0)]


def test_what_a_command_printed_is_still_found_after_masking():
    output = f"ghp_{BODY} Output: ghp_{BODY}! Done"
    result = ToolResult(session_id="s", call_id="c", output=output, printed=(output.index(": ") + 2, len(output) - 5))

    masked = Masker().event(result)

    assert masked.output[slice(*masked.printed)] == "‹masked:github›!"


def test_what_a_command_printed_in_blocks_is_still_found_after_masking():
    text = "Output: TOKEN=abcd, and the end"
    result = ToolResult(session_id="s", call_id="c", output=[{"type": "text", "text": text}], printed=(8, len(text)))

    assert printed_by(Masker().event(result)) == "TOKEN=‹masked›, and the end"


def test_masking_does_not_break_a_result_that_holds_its_exit_code_as_json():
    output = '{"output":"licence: 12","metadata":{"exit_code":3}}'

    masked = Masker([r"licence: (?P<secret>\S+)"]).event(ToolResult(session_id="s", call_id="c", output=output))

    assert json.loads(masked.output) == {"output": "licence: ‹masked›", "metadata": {"exit_code": 3}}


def test_a_pattern_that_matches_a_word_of_the_format_masks_only_what_the_agent_wrote():
    masker = Masker(["assistant|path|text|output"])
    said = Message(session_id="s", role="assistant", text="an assistant", usage=Usage(output=3))
    result = ToolResult(session_id="s", call_id="c", read=ReadReport("a text"), files=[FileReport("/a/path")])

    assert masker.event(said) == msgspec.structs.replace(said, text="an ‹masked›")
    assert masker.event(result) == msgspec.structs.replace(
        result, read=ReadReport("a ‹masked›"), files=[FileReport("/a/‹masked›")]
    )


def test_with_redact_no_secret_reaches_redis_or_its_disk(own_server, redis_server):
    key = "ghp_" + BODY
    own_server.start("--redis", redis_server.url, "--redact")

    own_server.post(
        info("s", title=key, labels={"ci": key}),
        message("s", f"Use {key}"),
        *run("s", "c1", f"echo {key}", 1, key),
        *use("s", "c2", "write", {"path": "/.env", "content": key}, files=[{"path": "/.env", "before": key}]),
    )

    own_server.settled("s", 2)
    assert own_server.whole("s")["actions"][0]["object"] == "echo ‹masked:github›"
    assert BODY.encode() not in everything_in(redis_server.client)
    journal = b"".join(file.read_bytes() for file in redis_server.folder.rglob("*.aof"))
    assert "‹masked".encode() in journal
    assert BODY.encode() not in journal


@pytest.mark.parametrize(
    ("cut", "masked"),
    [
        ("psql postgres://me:пароль…", "psql …"),
        ("a ghp_a1B2…B2a1 b", "a … b"),
        ("…B2a1/cart.py now", "… now"),
        ("カートを直してghp_a1B2…", "カートを直して…"),
        (f"ghp_{'a1B2' * 9}…", "‹masked:github›…"),
    ],
)
def test_in_a_row_the_words_at_a_cut_are_dropped(cut, masked):
    assert Masker().for_rows.value({"text": [cut]}) == {"text": [masked]}
