"""Makes the small archive that every later version must open: `python -m tests.archive.make_format`.

Run it once for each new format version, and never change what it has made for a released one.
"""

import json
import sqlite3
import tempfile
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from followspot.archive.database import FORMAT, Transaction
from followspot.archive.sessions import open_archive
from tests.archive.rig import turn_end
from tests.store import make_format as store_format
from tests.support.events import message, run
from tests.support.server import Server
from tests.support.waiting import eventually

FORMATS = Path(__file__).parent / "formats"

ARCHIVED = [
    *store_format.FOLDED,
    *run("helper", "lint", "ruff check", exit_code=1, output="Found 1 error."),
    turn_end("helper"),
    message("shop", "All tests pass.", "assistant", id="m3", model="m", usage={"output": 5}, cost=0.25),
    turn_end("shop"),
]


def served(server):
    return store_format.served(server) | {
        "alerts": [],  # they are not archived
        "listed": [session["id"] for session in server.rows("sessions", label="team=web", file="cart.py", q="pytest")],
        "hits": server.get("search", q="line seven")["hits"],
        "usage": server.get("usage", by="model"),
        "verdict": server.get("sessions/shop/verdict"),
    }


def dump(path):
    """Yields each table's name and rows. Unlike SQLite's own dump, they load into PostgreSQL too."""
    with closing(sqlite3.connect(path)) as database:
        for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            for row in database.execute(f"SELECT * FROM {table}"):
                yield [table, *(store_format.spelt(value) if isinstance(value, bytes) else value for value in row)]


def restore(address, folder):
    """Fills an empty database with a sample, in the sample's own tables."""
    driver = open_archive(address).database.driver
    with closing(driver.connect()) as connection, driver.transaction(connection, True, 30):
        sql = Transaction(driver, connection)
        sql.run_script((folder / "schema.sql").read_text())
        for table, *row in map(json.loads, (folder / "rows.jsonl").read_text().splitlines()):
            sql.insert(table, [[*map(store_format.unspelt, row)]])


def main():
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch)) as server:
        server.start().post(*ARCHIVED)
        eventually(lambda: server.session("shop")["counts"]["standing"] == 2)
        expected = served(server)
        server.stop()
        rows = [*dump(server.data_dir / "archive.db")]
    folder = FORMATS / str(FORMAT)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "schema.sql").write_text(files("followspot.archive").joinpath("schema.sql").read_text())
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (folder / "served.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
