import json
import re
import socket

import httpx
import pytest

from tests.support.processes import followspot, free_port
from tests.support.waiting import eventually


def complaint(home, *arguments, **variables):
    done = followspot(home, *arguments, **variables)
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    return line


def test_it_prints_an_address_that_opens_the_page(own_server):
    own_server.start(FOLLOWSPOT_TOKEN=None)
    address = eventually(lambda: re.search(r"http://\S+", own_server.log))[0]

    page = httpx.get(address, follow_redirects=True, trust_env=False)

    assert (page.status_code, str(page.url)) == (200, own_server.url + "/")
    printed = followspot(own_server.home, "token", "--data-dir", own_server.data_dir, FOLLOWSPOT_TOKEN=None).stdout
    assert address.endswith("?token=" + printed.strip())


def test_a_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"port {port} on 127.0.0.1 is already in use" in complaint(tmp_path, "--no-discover", "--port", port)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--watch", "/no/such\x1b[2J"], r"--watch /no/such\x1b[2J: there is no such"),
        (["--watch", "~no-such-user/runs"], "there is no such file"),
        (["--prot", "1"], "--port"),
        (["--token", "hunter2"], "--token: set FOLLOWSPOT_TOKEN instead"),
        (["--config", "/no/such.toml"], "/no/such.toml: No such file"),
        (["--data-dir", "/dev/null/data"], "cannot use the data folder /dev/null/data"),
        (["--redis", "localhost:6379"], "the address of Redis is not usable"),
        (["--public-url", "example.org"], "--public-url must begin with http"),
        (["--secret-pattern", "("], "'(' is no regular expression"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments, cause):
    assert cause in complaint(tmp_path, "serve", "--no-discover", "--port", 0, *arguments)


def test_an_unreachable_redis_is_named_without_its_password(tmp_path):
    where = f"127.0.0.1:{free_port()}"

    line = complaint(tmp_path, "--no-discover", "--port", 0, FOLLOWSPOT_REDIS=f"redis://:hunter2@{where}")

    assert line.startswith(f"followspot: redis://{where}: Redis cannot be reached")
    assert "hunter2" not in line


@pytest.mark.parametrize("half", ["worker", "gateway"])
def test_a_half_needs_a_shared_redis(tmp_path, half):
    assert "--redis" in complaint(tmp_path, half)


def test_every_command_explains_itself(tmp_path):
    commands = re.findall(r"^  (\w+)  ", followspot(tmp_path, "--help").stdout.partition("Commands:")[2], re.MULTILINE)

    assert len(commands) == 17
    for command in commands:
        assert followspot(tmp_path, command, "--help").stdout.startswith(f"Usage: followspot {command}")


def test_a_misspelt_command_or_variable_gets_the_nearest(tmp_path):
    assert "did you mean serve?" in complaint(tmp_path, "serv")

    done = followspot(tmp_path, "token", FOLLOWSPOT_REDCAT="1", FOLLOWSPOT_TO="x", FOLLOWSPOT_SERVICE_HOST="x")

    assert done.returncode == 0
    assert done.stderr == "followspot: warning: FOLLOWSPOT_REDCAT is no setting; did you mean FOLLOWSPOT_REDACT?\n"


@pytest.mark.parametrize(("half", "flag"), [("worker", "--no-open"), ("gateway", "--notify=http://127.0.0.1:9")])
def test_a_half_takes_the_flags_of_the_other_but_does_not_list_them(tmp_path, half, flag):
    assert "give --redis" in complaint(tmp_path, half, flag)
    assert flag.partition("=")[0] not in followspot(tmp_path, half, "--help").stdout


def test_logs_can_be_json(own_server, redis_server):
    redis_server.client.config_set("appendonly", "no")

    own_server.start("--redis", redis_server.url, "--log-format", "json")

    assert json.loads(own_server.log.splitlines()[0])["level"] == "warning"
