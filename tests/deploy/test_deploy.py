"""deploy/, as far as it can be checked with no Docker engine and no running systemd."""

import json
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import yaml
from prometheus_client import REGISTRY

import followspot.metrics  # noqa: F401
from tests.support.events import run
from tests.support.processes import FOLLOWSPOT, scratch_environment
from tests.support.programs import program
from tests.support.server import Server

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def checked(*command, environment=None):
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def instructions(name):
    text = (DEPLOY / "Dockerfile").read_text().replace("\\\n", " ")
    return re.findall(rf"^{name} +(.*)", text, re.MULTILINE)


def services(file, home):
    command = [program("docker-compose"), "--file", DEPLOY / file, "config"]
    return yaml.safe_load(checked(*command, environment=scratch_environment(home)).stdout)["services"]


class Container(Server):
    """A service's command and variables as a plain process, on loopback and in a scratch folder."""

    def start(self, service, **addresses):
        image = dict(word.split("=") for word in shlex.split(*instructions("ENV")) if word.startswith("FOLLOWSPOT_"))
        here = {"FOLLOWSPOT_HOST": "127.0.0.1", "FOLLOWSPOT_PORT": str(self.port), "FOLLOWSPOT_DATA_DIR": self.data_dir}
        given = image | service["environment"]
        assert given.keys() >= addresses.keys()
        self.environment = scratch_environment(self.home, **given | here | addresses)
        self.launch([*FOLLOWSPOT, *service["command"]], self.environment)
        return self

    def is_healthy(self):
        (check,) = instructions("HEALTHCHECK")
        _, *arguments = json.loads(check.partition(" CMD ")[2])
        done = subprocess.run([sys.executable, *arguments], env=self.environment, capture_output=True, check=False)
        return done.returncode == 0


def test_the_image_is_built_from_files_that_are_there_and_does_not_run_as_root():
    admitted = re.findall(r"^!(.*)", (DEPLOY / "Dockerfile.dockerignore").read_text(), re.MULTILINE)
    for source in (word for copy in instructions("COPY") if "--from" not in copy for word in copy.split()[:-1]):
        assert (ROOT / source).exists()
        assert Path(source).parts[0] in admitted
    assert int(instructions("USER")[-1]) > 0


def test_compose_with_redis_alone(tmp_path, redis_server):
    service = services("compose.yaml", tmp_path)["followspot"]
    with Container(tmp_path).start(service, FOLLOWSPOT_REDIS=redis_server.url) as server:
        server.wait_until(server.is_healthy, "its health check passes")
        server.http.headers["Host"] = "followspot:7768"
        server.post(*run("s", "c1"))
        server.settled("s", actions=1)
        redis_server.stop()
        assert not server.is_healthy()


def test_compose_with_kafka_serves_through_its_balancer_and_drains(tmp_path, redis_server, broker, postgres):
    found = services("compose.kafka.yaml", tmp_path)
    addresses = {"FOLLOWSPOT_REDIS": redis_server.url, "FOLLOWSPOT_KAFKA": broker.url}
    addresses["FOLLOWSPOT_ARCHIVE"] = postgres.new_database()
    with ExitStack() as stack:
        worker, *gateways = servers = [
            stack.enter_context(Container(tmp_path)).start(found[name], **addresses)
            for name in ("worker", "gateway", "gateway")
        ]
        for server in servers:
            server.wait_until(server.is_ready, "it is ready")
        assert worker.is_healthy()
        front = stack.enter_context(Server(tmp_path, "balancer"))
        start_balancer(front, gateways)
        with front.follow("a/b") as viewer:
            front.post(*run("a/b", "c1", output="x" * 2_000_000))
            viewer.until_status("c1", "ok")
        for server, name in ((front, "balancer"), (gateways[0], "gateway"), (worker, "worker")):
            assert server.http.get("/metrics", headers={"Host": f"{name}:7769"}).status_code == 200
        assert gateways[0].stop() == 0
        front.post(*run("a/b", "c2"))
        front.settled("a/b", actions=2)
        assert worker.stop() == 0
        assert front.get("status")["archive"]["sessions"] == 1
        assert [json.loads(line)["level"] for line in worker.log.splitlines()] == ["info"]


def start_balancer(front, gateways):
    site = (DEPLOY / "balancer.conf").read_text().replace("listen 7768", f"listen 127.0.0.1:{front.port}")
    site = site.replace("server gateway:7769;", "".join(f"server 127.0.0.1:{one.port};" for one in gateways))
    folders = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    settings = front.home / "nginx.conf"
    settings.write_text(f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {folders} {site} }}")
    front.launch([program("nginx"), "-p", front.home, "-c", settings, "-e", "stderr"])
    front.wait_until(front.is_ready, "nginx passes requests on")


def test_the_unit_is_sound_and_its_command_serves(tmp_path):
    installed = "/opt/followspot/bin/followspot"
    unit = (DEPLOY / "followspot.service").read_text()
    (tmp_path / "followspot.service").write_text(unit.replace(installed, sys.executable))
    assert "followspot" not in checked(program("systemd-analyze"), "verify", tmp_path / "followspot.service").stderr
    (arguments,) = re.findall(rf"^ExecStart={installed} (.*)", unit, re.MULTILINE)
    (variables,) = re.findall(r"^Environment=(.*)", unit.replace("%S", str(tmp_path)), re.MULTILINE)
    with Server(tmp_path) as server:
        own = dict(word.split("=") for word in variables.split()) | {"FOLLOWSPOT_PORT": str(server.port)}
        server.launch([*FOLLOWSPOT, *arguments.split()], scratch_environment(tmp_path) | own)
        server.wait_until(server.is_ready, "it is ready")
        assert server.stop() == 0


def test_the_rules_fire_when_they_should():
    checked(program("promtool"), "check", "rules", DEPLOY / "prometheus-rules.yaml")
    checked(program("promtool"), "test", "rules", Path(__file__).with_name("prometheus-rules.test.yaml"))


def metrics_named_in(file):
    return {re.sub("_(total|bucket)$", "", name) for name in re.findall(r"\bfollowspot_\w+", file.read_text("utf-8"))}


def test_the_rules_and_the_manual_name_the_metrics_that_there_are():
    real = {metric.name for metric in REGISTRY.collect() if metric.name.startswith("followspot_")}
    assert metrics_named_in(DEPLOY / "prometheus-rules.yaml") <= real
    assert metrics_named_in(ROOT / "docs" / "operating.md") == real
