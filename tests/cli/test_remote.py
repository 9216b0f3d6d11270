"""`send`, `tail` and `doctor` say the same of a server that they cannot use."""

import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.events import call, ndjson
from tests.support.processes import followspot, free_port
from tests.support.programs import program

COMMANDS = {"send": ["--retry-for", "0"], "tail": [], "doctor": ["--no-discover"]}


class Elsewhere(BaseHTTPRequestHandler):
    """A site that is not followspot. Under /moved it redirects."""

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(308 if self.path.startswith("/moved") else 200)
        self.send_header("Location", "/new/home?token=secret")
        self.send_header("Content-Length", "6")
        self.end_headers()
        self.wfile.write(b"<html>")

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    path = tmp_path_factory.mktemp("tls") / "own.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", path.with_suffix(".key"), "-out", path]
    subprocess.run([program("openssl"), *request.split(), *files], capture_output=True, check=True)
    return path


@pytest.fixture(scope="module")
def elsewhere(certificate):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, certificate.with_suffix(".key"))
    with HTTPServer(("127.0.0.1", 0), Elsewhere) as site:
        site.socket = tls.wrap_socket(site.socket, server_side=True)
        threading.Thread(target=site.serve_forever, args=[0.02], daemon=True).start()
        yield f"https://127.0.0.1:{site.server_port}"
        site.shutdown()


@pytest.fixture
def complaint(tmp_path):
    def of(command, to, **variables):
        done = followspot(tmp_path, command, "--to", to, *COMMANDS[command], stdin=ndjson(call("s", "c")), **variables)
        assert done.returncode == (1 if command == "doctor" else 2)
        (line,) = [
            line for line in (done.stdout + done.stderr).splitlines() if command != "doctor" or "problem" in line
        ]
        return line

    return of


@pytest.mark.parametrize("command", COMMANDS)
def test_a_server_that_is_down_a_wrong_token_and_another_site_are_told_apart(
    complaint, command, server, elsewhere, certificate
):
    assert "is followspot running?" in complaint(command, f"127.0.0.1:{free_port()}")
    assert "refused the token: set FOLLOWSPOT_TOKEN" in complaint(command, server.url, FOLLOWSPOT_TOKEN="wrong")
    assert "is that the address of followspot?" in complaint(command, elsewhere, SSL_CERT_FILE=str(certificate))


def test_trouble_with_tls_says_what_to_do(complaint, server, elsewhere):
    assert "SSL_CERT_FILE can name an authority" in complaint("send", elsewhere)
    assert "try http://" in complaint("send", f"https://127.0.0.1:{server.port}")


def test_a_redirect_is_named_without_its_query(complaint, elsewhere, certificate):
    assert complaint("send", f"{elsewhere}/moved", SSL_CERT_FILE=str(certificate)).endswith("it leads to /new/home")


@pytest.mark.parametrize("route", ["/api/v1/events", "/sessions/s1"])
def test_the_address_of_a_route_is_not_the_servers(complaint, server, route):
    assert complaint("send", server.url + route).endswith(f"leave out {route}")
