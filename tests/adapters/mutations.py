"""Seeded damage to recordings. `python -m tests.adapters.mutations ROUNDS FILE…` runs more of it than CI does."""

import json
import random
import sys
from pathlib import Path

from followspot.sources.parsing.splitter import Splitter
from tests.adapters.reading import fold, read

_ODD_VALUES = [
    None,
    True,
    0,
    -1,
    1.5,
    2**70,
    1e300,
    "",
    " ",
    "\0",
    "\ud83d",
    "{",
    "9" * 300,
    [],
    [None],
    [[]],
    [{}],
    {},
]
_ODD_BYTES = [b"\n", b"\r", b"\0", b'"', b"\\", b"{", b"}", b"[", b"]", b",", b"\xff", b"\xf0\x9f", b"\xef\xbb\xbf"]
_CRASH = "could not be interpreted"


def records_of(source):
    splitter = Splitter()
    return [piece.value for piece in (*splitter.feed(source), *splitter.finish())]


def with_odd_fields(source, chance):
    """Still JSON, but with fields that are missing, misplaced, cut or of another type."""
    records = records_of(source)
    places = list(_checkpoints(records))
    for holder, key in chance.sample(places, chance.randint(1, 1 + len(places) // 20)):
        other_holder, other_key = chance.choice(places)
        value, other = _at(holder, key), _at(other_holder, other_key)
        cut = value[: chance.randint(0, len(value))] if isinstance(value, str) else [value]
        holder[key] = json.loads(json.dumps(chance.choice([other, cut, *chance.sample(_ODD_VALUES, 3)])))
        if isinstance(holder, dict) and chance.random() < 0.2:
            del holder[key]
    if chance.random() < 0.3:
        records.insert(chance.randrange(len(records)), chance.choice(records))
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def with_odd_bytes(source, chance):
    for _ in range(chance.randint(1, 6)):
        start = chance.randint(0, len(source))
        end = start + chance.choice([0, 1, 40, 400])
        source = source[:start] + chance.choice([b"", source[start:end] * 2, *_ODD_BYTES]) + source[end:]
    return source


def faults(source, seed):
    """What goes wrong on one mutant. A record may be refused, but nothing may crash or be given up on."""
    mutate = with_odd_bytes if seed % 4 == 0 else with_odd_fields
    events, skipped = read(mutate(source, random.Random(seed)))
    unhandled = [session.row.id for session in fold(events) if session.row.counts.unhandled]
    return [reason for reason in skipped if reason.startswith(_CRASH)] + [f"unhandled in {name}" for name in unhandled]


def _checkpoints(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from _checkpoints(value[key])


def _at(holder, key):
    return holder.get(key) if isinstance(holder, dict) else holder[key]


def main(rounds, *files):
    found = 0
    for file in files:
        source = Path(file).read_bytes()
        for seed in range(int(rounds)):
            for fault in faults(source, seed):
                found += 1
                print(f"{file}, seed {seed}: {fault}")
    print(f"{int(rounds) * len(files)} mutants, {found} faults")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
