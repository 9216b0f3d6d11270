import msgspec
import pytest

from followspot.alerts.routing import Routing
from followspot.alerts.settings import AlertSettings
from followspot.alerts.storm import StormCap, StormWindow
from followspot.errors import FollowspotError
from followspot.fold.alerting.rules import Rules


def routing(notify=(), rules=None, **table):
    return Routing(msgspec.convert(table, AlertSettings), notify, msgspec.convert(rules or {}, Rules))


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"notify": ["hooks.example/hunter2"]}, "--notify, address 1: it must begin with http://"),
        ({"notify": ["http://127.0.0.1/", "http:///hunter2"]}, "address 2: its host or port is not valid"),
        ({"notify": ["http://127.0.0.1:99999/hunter2"]}, "its host or port is not valid"),
        ({"notify": ["http://[::1/hunter2"]}, "its host or port is not valid"),
        (
            {"destinations": {"team": "nothing://hunter2"}},
            "alerts.destinations.team: Apprise cannot use this nothing://",
        ),
        ({"destinations": {"http://hunter2": "team"}}, "a name has up to 64"),
        ({"destinations": {"team": "env:NO_SUCH_VARIABLE"}}, "the variable NO_SUCH_VARIABLE is not set"),
        ({"signing_secret": "whsec_hunter2é"}, "must be base64"),
        ({"rules": {"stuck": {"to": ["pager"]}}}, "rules.stuck.to: there is no destination 'pager'; there are: none"),
        ({"rules": {"stuck": {"to": ["slack://hunter2"]}}}, "it takes names, not addresses"),
    ],
)
def test_a_mistake_is_named_and_the_secret_is_not(given, complaint, caplog):
    with pytest.raises(FollowspotError, match=complaint) as raised:
        routing(**given)
    assert "hunter2" not in str(raised.value) + caplog.text


def test_an_address_is_one_destination_however_often_it_is_given(monkeypatch):
    monkeypatch.setenv("TEAM_HOOK", "http://127.0.0.1/a")
    notify = ["http://127.0.0.1/a", "http://127.0.0.1/b", "http://127.0.0.1/b"]
    team, other = routing(notify, destinations={"team": "env:TEAM_HOOK"}).destinations
    assert (team.name, team.address, other.name[:8]) == ("team", notify[0], "webhook-")
    assert "127" not in repr(other)


def test_while_a_storm_goes_on_there_are_only_summaries():
    cap = StormCap(notices=3, seconds=30)
    raging = cap.after_sending(StormWindow(30, 3), 50)
    assert cap.is_full(cap.window_at(raging, 31))
    easing = cap.after_sending(raging, 2)
    assert not cap.is_full(cap.window_at(easing, 61))
