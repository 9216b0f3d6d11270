"""Makes the small store that every later version must open: `python -m tests.store.make_format`.

Run it once for each new format version, and never change what it has made for a released one.
"""

import base64
import json
import tempfile
from pathlib import Path

from followspot.store.format import VERSION
from tests.support.events import call, info, message, result, run, use
from tests.support.processes import RedisServer, free_port
from tests.support.server import Server
from tests.support.waiting import eventually

FORMATS = Path(__file__).parent / "formats"
KEEP_FOR_EVER = ("--keep-days", 1_000_000)

FOLDED = [
    info("shop", agent="bot", cwd="/srv/shop", title="Fix the total", labels={"team": "web"}),
    message("shop", "Fix the cart's total", id="m1"),
    *use("shop", "read", "read", {"path": "cart.py"}, "".join(f"line {n}\n" for n in range(300))),
    *use("shop", "edit", "edit", {"path": "cart.py", "oldString": "line 7\n", "newString": "line seven\n"}),
    *use("shop", "task", "task", {"description": "Look around"}, child_id="helper"),
    info("helper", parent_id="shop"),
    *run("helper", "ls", "ls"),
    *run("shop", "test", "pytest", exit_code=1, output="1 failed"),
    message("shop", "One test fails", "assistant", id="m2", usage={"input": 10, "output": 4}),
    call("shop", "pending", "make"),
    result("shop", "early", 3),
]
STILL_IN_THE_LOG = run("late", "c1")


def dump(client):
    """Commands that rebuild every key. Unlike Redis's own files, they load into any version of it."""
    for key in sorted(client.keys()):
        match client.type(key):
            case b"string":
                yield [b"SET", key, client.get(key)]
            case b"hash":
                yield from ([b"HSET", key, *pair] for pair in client.hgetall(key).items())
            case b"zset":
                scored = client.zrange(key, 0, -1, withscores=True, score_cast_func=bytes)
                yield from ([b"ZADD", key, score, member] for member, score in scored)
            case b"set":
                yield [b"SADD", key, *client.smembers(key)]
            case b"list":
                yield [b"RPUSH", key, *client.lrange(key, 0, -1)]
            case b"stream":
                yield from ([b"XADD", key, at, *fields.popitem()] for at, fields in client.xrange(key))


def spelt(word):
    try:
        return word.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(word).decode()}


def unspelt(word):
    return base64.b64decode(word["base64"]) if isinstance(word, dict) else word


def restore(client, commands):
    for words in commands:
        client.execute_command(*map(unspelt, words))


def served(server):
    sessions = {session: server.whole(session) for session in ("shop", "helper")}
    lists = {name: server.rows(f"sessions/shop/{name}") for name in ("feed", "turns")}
    return {"sessions": sessions, **lists, "alerts": server.rows("alerts")}


def main():
    with tempfile.TemporaryDirectory() as scratch, RedisServer(Path(scratch, "redis")) as redis:
        shared = ("--redis", redis.start().url, "--public-url", "http://followspot.example")
        with Server(Path(scratch)) as server:
            server.start(*shared, "--config", _with_a_dead_destination(Path(scratch))).post(*FOLDED)
            server.settled("shop", 5, pending=1)
            eventually(lambda: server.rows("alerts")[0]["failures"])
            expected = served(server)
        with Server(Path(scratch), "gateway") as gateway:
            gateway.start(*shared).post(*STILL_IN_THE_LOG)
        commands = [[spelt(word) for word in words] for words in dump(redis.client)]
    folder = FORMATS / str(VERSION)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "store.jsonl").write_text("".join(json.dumps(words) + "\n" for words in commands))
    (folder / "served.json").write_text(json.dumps(expected, indent=1) + "\n")


def _with_a_dead_destination(folder):
    """So that a notice is waiting in its outbox."""
    (folder / "config.toml").write_text(f'[alerts.destinations]\nteam = "http://127.0.0.1:{free_port()}/"\n')
    return folder / "config.toml"


if __name__ == "__main__":
    main()
