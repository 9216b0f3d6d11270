from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "note", "problem"]
    fact: str
    advice: str = ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
