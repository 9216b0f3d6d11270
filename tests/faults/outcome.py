"""What a run has left behind, in a form in which two runs can be compared."""

from tests.faults.rig import TIMEOUT
from tests.faults.traffic import Traffic
from tests.support.server import session_path
from tests.support.waiting import eventually

_BY_THE_CLOCK = {"time", "started", "updated", "finished"}


def state_of(installation, sessions):
    gateway = installation.gateways[0]
    alerts = gateway.rows("alerts")
    return {
        session: _timeless(
            {
                "session": gateway.session(session),
                "actions": gateway.rows(session_path(session, "/actions")),
                "files": gateway.rows(session_path(session, "/files")),
                "alerts": {alert["id"]: alert for alert in alerts if alert["session_id"] == session},
            }
        )
        for session in sessions
    }


def notices_of(installation, sessions):
    """As a receiver sees them that drops repeats. `last` is what it is left believing."""
    own = {}
    for notice in installation.webhook.notices:
        if notice["session_id"] in sessions:
            own.setdefault(f"{notice['id']} {notice['state']}", notice)
    return {"all": _timeless(own), "last": {notice["id"]: notice["state"] for notice in own.values()}}


def undisturbed_outcome(installation, sessions, posts):
    with Traffic(installation, sessions, posts, watched=0) as traffic:
        traffic.sender.finish()
    installation.wait_until_folded()
    state = state_of(installation, sessions)
    alerts = {name: alert["state"] for own in state.values() for name, alert in own["alerts"].items()}
    assert {"firing", "resolved"} == set(alerts.values()), "the traffic would not put the alerts to the test"
    eventually(lambda: notices_of(installation, sessions)["last"] == alerts, "every notice is sent", TIMEOUT)
    return state, notices_of(installation, sessions)


def check_outcome(traffic, undisturbed):
    """Ends the traffic. The state, the notices and what the viewers hold must be those of the undisturbed run."""
    installation, sessions, (state, notices) = traffic.installation, traffic.sessions, undisturbed
    traffic.sender.finish()
    installation.wait_until_folded()
    _check_same("the state", state_of(installation, sessions), state)
    eventually(lambda: _check_same("the notices", notices_of(installation, sessions), notices), "notices", TIMEOUT)
    for session, watcher in traffic.watchers.items():
        eventually(lambda session=session, one=watcher: _check_viewer(one.viewer, state[session]), "viewers", TIMEOUT)


def _check_viewer(viewer, state):
    """A snapshot has only the newest rows, so it must hold those, and every one that follows them."""
    actions = sorted(viewer.actions.copy().values(), key=lambda row: row["position"])
    held = {"session": viewer.session, "actions": actions, "files": viewer.files.copy()}
    expected = {
        "session": state["session"],
        "actions": state["actions"][-max(len(actions), 50) :],
        "files": {file["path"]: file for file in state["files"]},
    }
    return _check_same("a viewer", _timeless(held), expected)


def _check_same(what, found, expected):
    if found != expected:
        raise AssertionError(f"{what} differs from the undisturbed run{_first_difference(found, expected)}")
    return True


def _first_difference(found, expected):
    if isinstance(found, list) and isinstance(expected, list):
        found, expected = dict(enumerate(found)), dict(enumerate(expected))
    if not (isinstance(found, dict) and isinstance(expected, dict)):
        return f": {found!r:.200}, where {expected!r:.200} was expected"
    key = next(key for key in (*expected, *found) if found.get(key, ...) != expected.get(key, ...))
    return f" > {key}{_first_difference(found.get(key), expected.get(key))}"


def _timeless(value):
    if isinstance(value, dict):
        return {key: _timeless(one) for key, one in value.items() if key not in _BY_THE_CLOCK}
    return [_timeless(one) for one in value] if isinstance(value, list) else value
