import pytest

from followspot.errors import FollowspotError
from followspot_cli.config.loading import load
from followspot_cli.remote.address import Remote
from followspot_cli.remote.http import client_for
from followspot_ui.auth.origins import Site
from followspot_ui.auth.tokens import Tokens


@pytest.fixture
def loaded(tmp_path):
    def load_with(toml="", encoding="utf-8", flags=(), **variables):
        (tmp_path / "config.toml").write_bytes(toml.encode(encoding))
        return load(dict(flags), variables, str(tmp_path / "config.toml"))

    return load_with


def test_a_flag_wins_over_a_variable_and_a_variable_over_the_file(loaded):
    settings = loaded(
        'port = 1\nhost = "file"\ntopic = "file"', flags={"port": "0"}, FOLLOWSPOT_PORT="2", FOLLOWSPOT_HOST="variable"
    )

    assert (settings.port, settings.host, settings.topic) == (0, "variable", "file")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(loaded, encoding):
    settings = loaded('\r\nno-open = true\r\nwatch = "/home/zoë"\r\n', encoding)

    assert (settings.no_open, settings.watch) == (True, ["/home/zoë"])


def test_variables_can_hold_switches_and_lists(loaded):
    settings = loaded(
        FOLLOWSPOT_NO_DISCOVER="1",
        FOLLOWSPOT_REDACT="Yes",
        FOLLOWSPOT_WATCH="/a b:/c",
        FOLLOWSPOT_NOTIFY="mailto://h?to=a,b,http://one http://two",
        FOLLOWSPOT_ALLOW_HOST='["a", "b"]',
        FOLLOWSPOT_SECRET_PATTERN="[a-z]{2,3} x",
        FOLLOWSPOT_PORT="",
    )

    assert settings.no_discover
    assert settings.redact
    assert settings.watch == ["/a b", "/c"]
    assert settings.notify == ["mailto://h?to=a,b", "http://one", "http://two"]
    assert settings.allow_host == ["a", "b"]
    assert settings.secret_pattern == ["[a-z]{2,3} x"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"toml": "prot = 1"}, "no setting 'prot'; did you mean port"),
        ({"toml": "port = "}, "is not valid TOML"),
        ({"toml": "port = 70000"}, "port: must be a whole number from 0 to 65535, not 70000"),
        ({"toml": "token = 12345"}, "token: must be text, in quotes$"),
        ({"toml": "[rules.red_exit]\nafter_all = 1"}, "rules: there is no setting `after_all`, at `red_exit`"),
        ({"FOLLOWSPOT_KEEP_DAYS": "0"}, "FOLLOWSPOT_KEEP_DAYS: must be a number above 0"),
        ({"FOLLOWSPOT_REDACT": "perhaps"}, "must be true or false"),
        ({"flags": {"fsync": "never"}}, "--fsync: must be one of"),
    ],
)
def test_a_mistake_is_named_with_its_source(loaded, given, cause):
    with pytest.raises(FollowspotError, match=cause):
        loaded(**given)


def test_a_file_in_an_unknown_home_is_named():
    with pytest.raises(FollowspotError, match=r"cannot read the settings in .*~no-such-user"):
        load({}, {}, "~no-such-user/config.toml")


@pytest.mark.parametrize("token", ["pässword", "two\nlines", "spaced "])
def test_a_token_that_no_header_can_carry_is_a_mistake(tmp_path, token):
    with pytest.raises(FollowspotError, match="the view token must be printable ASCII"):
        Tokens(tmp_path, {"view": token})


@pytest.mark.parametrize("url", ["http://[x", "https://spot.example/?token=abc", "spot.example"])
def test_a_public_address_that_gives_no_links_is_a_mistake(url):
    with pytest.raises(FollowspotError, match="--public-url"):
        Site(url)


def test_infinity_is_refused_since_the_status_could_not_state_it(loaded):
    with pytest.raises(FollowspotError, match="keep_days: must be finite"):
        loaded("keep_days = inf")


def test_a_proxy_that_cannot_be_used_is_named(monkeypatch):
    monkeypatch.setenv("all_proxy", "gopher://127.0.0.1:9")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(FollowspotError, match="ALL_PROXY"):
        client_for(Remote("http://spot.example", "token"), 1)


def test_the_variable_that_kubernetes_sets_for_a_service_is_not_a_setting(loaded):
    assert loaded("port = 8000", FOLLOWSPOT_PORT="tcp://10.96.0.11:7768").port == 8000
