import os
import re
import shutil
import signal
import stat
import subprocess

import psutil
import pytest

from followspot.errors import FollowspotError
from followspot.store.redis.install import find_or_fetch
from tests.support.events import run
from tests.support.processes import fetched_redis_program, followspot, free_port, has_ended, redis_program
from tests.support.server import Server
from tests.support.waiting import eventually


def redis_of(server):
    (process,) = [child for child in psutil.Process(server.popen.pid).children() if "-server" in child.name()]
    return process


def test_it_listens_only_on_a_private_socket(own_server):
    own_server.start()

    assert redis_of(own_server).net_connections("inet") == []
    assert stat.S_IMODE((own_server.data_dir / "redis/socket").stat().st_mode) == 0o600


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_it_ends_with_followspot_and_keeps_what_was_acknowledged(own_server, how):
    own_server.start()
    family = psutil.Process(own_server.popen.pid).children(recursive=True)
    own_server.post(*run("s", "c1"))

    with own_server.follow("s"):
        assert own_server.stop(how) == (-how if how == signal.SIGKILL else 0)

    eventually(lambda: family and all(map(has_ended, family)), "no process is left")
    assert "Traceback" not in own_server.log
    own_server.start().settled("s", 1)


def test_it_is_started_again_when_it_dies(own_server):
    own_server.start()
    own_server.post(*run("s", "c1"))

    redis_of(own_server).kill()

    eventually(lambda: own_server.post(*run("s", "c2")) is None)
    own_server.settled("s", 2)


def test_a_data_folder_serves_one_followspot_at_a_time(own_server):
    own_server.start()

    second = followspot(own_server.home, "--no-discover", "--port", 0, "--data-dir", own_server.data_dir)

    assert second.returncode == 2
    assert second.stderr.startswith("followspot: another followspot is using")
    assert own_server.is_ready()


def test_a_data_folder_may_have_a_long_and_odd_path(tmp_path):
    with Server(tmp_path / ("Zoë's #1 100% " * 10)) as long, Server(tmp_path.parent / "é %41?") as short:
        for server in (long.start(), short.start()):
            server.post(*run("s", "c1"))
            assert server.settled("s", 1)


def test_with_no_redis_and_no_way_to_fetch_one_it_says_how_to_install_it(tmp_path):
    nowhere = f"http://127.0.0.1:{free_port()}"
    proxies = dict.fromkeys(("https_proxy", "HTTPS_PROXY", "ALL_PROXY"), nowhere)

    done = followspot(tmp_path, "--no-discover", "--port", 0, PATH=str(tmp_path), **proxies)

    assert done.returncode == 2
    assert "apt install redis-server" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


async def test_fetching_one_runs_no_code_from_the_working_folder(tmp_path, monkeypatch):
    for folder in ("project", "installed"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "rattler.py").write_text(f"raise OSError('the one in {folder}')")
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"))
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(FollowspotError, match="the one in installed"):
        await find_or_fetch(tmp_path / "cache")


def test_a_redis_that_was_fetched_is_used_again(own_server, tmp_path):
    cached = own_server.home / ".cache/followspot/redis/bin/redis-server"
    cached.parent.mkdir(parents=True)
    cached.symlink_to(redis_program())

    own_server.start(PATH=str(tmp_path), XDG_CACHE_HOME=str(own_server.home / ".cache"))

    assert "fetching" not in own_server.log


def test_a_copy_of_the_data_folder_is_a_backup(own_server, tmp_path):
    own_server.start()
    own_server.post(*run("s", "c1", exit_code=1))
    own_server.settled("s", 1)
    before = own_server.whole("s")
    own_server.stop()
    shutil.copytree(own_server.data_dir, tmp_path / "backup")
    own_server.start()
    own_server.post(*run("s", "c2"))
    with own_server.follow("s") as viewer:
        cursor = viewer.until_status("c2", "ok").cursor
    own_server.stop()

    shutil.rmtree(own_server.data_dir)
    os.renames(tmp_path / "backup", own_server.data_dir)
    own_server.start()

    assert own_server.whole("s") == before
    own_server.post(*run("s", "c3"))
    own_server.settled("s", 2)
    with own_server.follow("s", after=cursor) as viewer:
        assert viewer.receive()["type"] == "snapshot"


def journal_after_one_action(server, **variables):
    server.start(**variables)
    server.post(*run("s", "c1"))
    server.settled("s", 1)
    server.stop()
    return max(server.data_dir.rglob("*.incr.aof"))


@pytest.mark.parametrize("program", [redis_program, fetched_redis_program])
def test_it_starts_after_a_power_cut_and_under_a_locale_that_is_not_installed(own_server, program):
    variables = {"PATH": str(program().parent), "LANG": "xx_XX.UTF-8", "LC_ALL": "xx_XX.UTF-8"}
    journal = journal_after_one_action(own_server, **variables)
    journal.write_bytes(damaged := journal.read_bytes() + b"*3\r\n$3\r\nSET\r\n$9\r\ntor" + bytes(3_000_000))
    assert "ends in zeros" in followspot(own_server.home, "doctor", "--data-dir", own_server.data_dir).stdout

    own_server.start(**variables).settled("s", 1)

    (copy,) = (own_server.data_dir / "redis").glob("*.before-repair-*")
    assert copy.read_bytes() == damaged
    assert str(copy) in own_server.log


def test_other_damage_is_left_alone_and_gets_a_recipe_that_works(own_server):
    journal = journal_after_one_action(own_server)
    journal.write_bytes(damaged := journal.read_bytes() + bytes(4096) + b"*1\r\n$4\r\nPING\r\n")

    doctor = followspot(own_server.home, "doctor", "--data-dir", own_server.data_dir)
    start = followspot(own_server.home, "--no-discover", "--port", 0, "--data-dir", own_server.data_dir)

    assert (doctor.returncode, start.returncode, journal.read_bytes()) == (1, 2, damaged)
    (recipe,) = re.findall("`(.*--fix.*)`", start.stderr)
    assert recipe in doctor.stdout
    subprocess.run(recipe, shell=True, input=b"y\n", capture_output=True, check=True)
    own_server.start().settled("s", 1)
