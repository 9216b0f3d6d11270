import re
import stat

import httpx
import pytest
from starlette.routing import WebSocketRoute
from websockets.exceptions import ConnectionClosed, InvalidStatus

from followspot_ui.app import gateway_routes
from tests.support.events import ndjson, run
from tests.support.processes import followspot
from tests.support.server import Viewer
from tests.support.waiting import eventually

SENDING = {"/api/v1/gate", "/api/v1/events", "/api/v1/hooks/x", "/v1/traces", "/v1/x"}


def every_door():
    for route in gateway_routes():
        path = re.sub(r"{.*?}", "x", route.path)
        if isinstance(route, WebSocketRoute):
            yield "WS", path
        elif path not in ("/healthz", "/readyz"):
            yield from ((method, path) for method in sorted(route.methods))


def knock(server, method, path, token, origin=None):
    """The status of the answer."""
    if method == "WS":
        try:
            with server.websocket(path, token, under="", origin=origin):
                return 101
        except InvalidStatus as refusal:
            return refusal.response.status_code
    headers = {"Authorization": f"Bearer {token}" if token else ""} | ({"Origin": origin} if origin else {})
    return server.http.request(method, path, headers=headers).status_code


def token_of(server, role):
    return (server.data_dir / f"{role}-token").read_text().strip()


def browser(server):
    return httpx.Client(base_url=server.url, trust_env=False, verify=False)


@pytest.mark.parametrize(("method", "path"), list(every_door()))
def test_each_route_takes_only_the_tokens_that_it_should(server, method, path):
    own_role = "ingest" if path in SENDING else "view" if method in ("GET", "HEAD", "WS") else None

    assert knock(server, method, path, "") == 401
    assert knock(server, method, path, server.token[:-1]) == 401
    assert knock(server, method, path, server.token) not in (401, 403, 500)
    assert knock(server, method, path, server.token, "https://elsewhere.example") == 403
    for role in ("ingest", "view"):
        assert (knock(server, method, path, token_of(server, role)) == 403) == (role != own_role), role


def test_the_pages_files_can_be_cached_and_no_other_file_is_served(server):
    first = server.http.get("/static/main.js")

    assert first.headers["Content-Type"].startswith("text/javascript")
    assert server.http.get("/static/main.js", headers={"If-None-Match": first.headers["ETag"]}).status_code == 304
    assert server.http.get("/static/..%2Fpages.py").status_code == 404


def test_health_needs_no_token(server):
    assert [knock(server, "GET", path, "") for path in ("/healthz", "/readyz")] == [200, 200]


def test_the_printed_address_sets_a_cookie_and_leaves_the_address_bar(server):
    with browser(server) as client:
        answer = client.get(f"/sessions/a%2Fb?action=c1&token={server.token}")

        assert (answer.status_code, answer.headers["Location"]) == (303, "/sessions/a%2Fb?action=c1")
        assert {"HttpOnly", "SameSite=lax"} <= set(answer.headers["Set-Cookie"].split("; "))
        assert server.token not in answer.headers["Set-Cookie"]
        assert client.get("/api/v1/sessions").status_code == 200
        assert "default-src 'self'" in client.get("/").headers["Content-Security-Policy"]
        assert "default-src 'none'" in client.get("/api/v1/sessions").headers["Content-Security-Policy"]
        assert client.delete("/api/v1/sessions/x", headers={"Origin": server.url}).status_code == 404
        for origin in ("http://127.0.0.1:1", "null"):
            assert client.delete("/api/v1/sessions/x", headers={"Origin": origin}).status_code == 403


def test_only_a_page_takes_a_token_from_its_address_and_only_one_that_views(server):
    with browser(server) as client:
        for path in ("/?token=wrong", "/?token=é", f"/?token={token_of(server, 'ingest')}"):
            assert client.get(path).status_code == 401
        assert client.get(f"/api/v1/sessions?token={server.token}").status_code == 401
        assert not client.cookies


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:1", 200), ("10.1.2.3", 200), ("rebound.example", 403), ("localhost.example", 403)],
)
def test_a_name_that_is_not_this_servers_is_refused(server, host, status):
    assert server.http.get("/api/v1/sessions", headers={"Host": host}).status_code == status


def test_settings_can_allow_a_host_and_an_origin(own_server):
    own_server.start("--allow-host", "Box.example", "--allow-origin", "https://board.example:443/")

    answer = own_server.http.get("/api/v1/sessions", headers={"Host": "box.example", "Origin": "https://board.example"})

    assert answer.status_code == 200
    assert answer.headers["Access-Control-Allow-Origin"] == "https://board.example"
    assert knock(own_server, "GET", "/api/v1/sessions", own_server.token, "http://board.example") == 403


def test_a_replaced_token_stops_working_even_on_an_open_websocket(own_server):
    own_server.start()
    old = token_of(own_server, "view")
    with Viewer(own_server.websocket("sessions/s/live", old)) as viewer:
        viewer.receive()

        new = followspot(
            own_server.home, "token", "view", "--replace", "--data-dir", own_server.data_dir
        ).stdout.strip()

        eventually(lambda: knock(own_server, "GET", "/api/v1/sessions", old) == 401)
        own_server.post(*run("s", "c1"))
        with pytest.raises(ConnectionClosed, match="replaced"):
            viewer.receive()
    assert knock(own_server, "GET", "/api/v1/sessions", new) == 200


def test_tokens_are_kept_private_and_never_logged(own_server):
    own_server.start("--log-level", "debug")
    tokens = [own_server.token, token_of(own_server, "view"), token_of(own_server, "ingest")]
    with browser(own_server) as client:
        for token in tokens:
            client.get(f"/?token={token}")
            client.post("/api/v1/events", content=ndjson(*run("s", "c1")), headers={"Authorization": f"Bearer {token}"})
            knock(own_server, "WS", f"/api/v1/sessions/s/live?token={token}", "")
    own_server.stop()

    assert not [token for token in tokens if token in own_server.log]
    assert stat.S_IMODE(own_server.data_dir.stat().st_mode) == 0o700
    assert {stat.S_IMODE(file.stat().st_mode) for file in own_server.data_dir.glob("*token")} == {0o600}


def test_an_oversized_frame_closes_the_websocket(server):
    with server.follow("nobody") as viewer:
        viewer.receive()
        viewer.socket.send("x" * 100_000)
        with pytest.raises(ConnectionClosed, match="1009"):
            viewer.receive()


def test_a_token_that_the_server_does_not_use_is_not_replaced(server, tmp_path):
    def token(*flags):
        return followspot(tmp_path, "token", "view", *flags, FOLLOWSPOT_PORT=str(server.port))

    never_made, unused, refused = token("--replace"), token(), token("--replace")

    for done in (never_made, refused):
        assert (done.returncode, done.stdout) == (2, "")
        assert "nothing was revoked" in done.stderr
    assert unused.stdout in [file.read_text() for file in tmp_path.rglob("view-token")]


@pytest.mark.parametrize("signal", ["logs", "metrics"])
def test_the_ingest_token_is_told_that_only_traces_are_taken(server, signal):
    token = (server.data_dir / "ingest-token").read_text().strip()

    answer = server.http.post(f"/v1/{signal}", headers={"Authorization": f"Bearer {token}"})

    assert answer.status_code == 404
    assert "only traces" in answer.json()["error"]
