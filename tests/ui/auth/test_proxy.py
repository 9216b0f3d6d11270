import json
import re
import ssl
import subprocess

import httpx
import pytest
from websockets.sync.client import connect

from tests.support.events import run
from tests.support.processes import Process, free_port
from tests.support.programs import program

NGINX = """
daemon off;
master_process off;
pid {folder}/nginx.pid;
events {{}}
http {{
  access_log off;
  client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
  uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{
    listen 127.0.0.1:{port} ssl;
    ssl_certificate {folder}/cert.pem;
    ssl_certificate_key {folder}/key.pem;
    {location}
  }}
}}
"""


def documented_location(pytestconfig):
    return re.search(r"```nginx\n(.*?)```", (pytestconfig.rootpath / "docs/security.md").read_text(), re.DOTALL)[1]


@pytest.fixture
def behind_nginx(own_server, tmp_path, pytestconfig):
    """The public address, and a TLS context that trusts it."""
    nginx, port = program("nginx"), free_port()
    certificate = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    subject = "-addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [program("openssl"), *f"{certificate} {subject}".split()], cwd=tmp_path, capture_output=True, check=True
    )
    location = documented_location(pytestconfig).replace("127.0.0.1:7768", f"127.0.0.1:{own_server.port}")
    (tmp_path / "nginx.conf").write_text(NGINX.format(folder=tmp_path, port=port, location=location))
    url, tls = f"https://127.0.0.1:{port}/followspot", ssl.create_default_context(cafile=tmp_path / "cert.pem")
    own_server.start("--public-url", url)
    with Process(tmp_path / "nginx.log") as proxy:
        proxy.launch([nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"])
        proxy.wait_until(lambda: httpx.get(url + "/readyz", verify=tls, trust_env=False).is_success, "nginx answers")
        yield url, tls


def test_the_page_the_api_and_the_live_feed_work_behind_tls_under_a_prefix(own_server, behind_nginx):
    url, tls = behind_nginx
    own_server.post(*run("a/b", "c1", exit_code=1))
    own_server.settled("a/b", 1)

    with httpx.Client(verify=tls, trust_env=False, follow_redirects=True) as client:
        page = client.get(f"{url}/sessions/a%2Fb?token={own_server.token}")
        assert str(page.url) == f"{url}/sessions/a%2Fb"
        assert {"Secure", "Path=/followspot"} <= set(page.history[0].headers["Set-Cookie"].split("; "))
        assert '<base href="/followspot/"' in page.text
        linked = re.findall(r'(?:src|href)="(static/[^"]+)"', page.text)
        assert {client.get(f"{url}/{file}").status_code for file in linked} == {200}
        assert client.get(f"{url}/api/v1/sessions/a%2Fb").json()["id"] == "a/b"
        assert client.get(f"{url}/api/v1/alerts").json()["alerts"][0]["url"] == "/followspot/sessions/a%2Fb?action=c1"
        cookie = page.request.headers["Cookie"]

    live, origin = url.replace("https", "wss") + "/api/v1/sessions/a%2Fb/live", url.removesuffix("/followspot")
    with connect(live, ssl=tls, origin=origin, additional_headers={"Cookie": cookie}, proxy=None) as socket:
        assert json.loads(socket.recv(30))["actions"][0]["id"] == "c1"
