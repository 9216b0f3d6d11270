"""Changes one member of a JSON file that a person keeps. Every other byte stays as it is."""

import json
import re
from typing import Any, NamedTuple

_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    name: str
    start: int
    value_start: int
    end: int


class JsonFile:
    def __init__(self, content: bytes) -> None:
        """Raises ValueError for anything but a JSON object, or an empty file."""
        self._encoding = json.detect_encoding(content)
        text = content.decode(self._encoding)  # strictly, since it is written back
        self._text = text if text.strip() else "{}\n"
        self.value: dict[str, Any] = json.loads(self._text)
        if not isinstance(self.value, dict):
            raise ValueError("it is not an object")

    def with_member(self, name: str, value: Any) -> bytes:
        """Returns the file with this member set, or taken out if the value is None."""
        text, members = self._text, self._members()
        # Of members with one name the last counts.
        own = next((member for member in reversed(members) if member.name == name), None)
        opening = text.index("{") + 1
        newline = "\r\n" if "\r\n" in text else "\n"
        lead = text[opening : members[0].start] if members else f"{newline}  "
        indent = lead.rpartition("\n")[2] if "\n" in lead else None
        written = json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", f"{newline}{indent}")
        if own is None and value is None:
            start, end, insert = 0, 0, ""
        elif own is None:  # it goes first, so that no line of the person's gains a comma
            start, end = opening, opening if members else text.rindex("}")
            insert = f"{lead}{json.dumps(name)}: {written}{',' if members else newline}"
        elif value is not None:
            start, end, insert = own.value_start, own.end, written
        else:
            start, end, insert = *self._with_its_comma(own, members), ""
        return (text[:start] + insert + text[end:]).encode(self._encoding, "backslashreplace")

    def _with_its_comma(self, own: _Member, members: list[_Member]) -> tuple[int, int]:
        place = members.index(own)
        if place + 1 < len(members):
            return own.start, members[place + 1].start
        return (members[place - 1].end, own.end) if place else (self._text.index("{") + 1, self._text.rindex("}"))

    def _members(self) -> list[_Member]:
        members, start = [], self._past_gap(self._text.index("{") + 1)
        while self._text[start] != "}":
            name, name_end = _DECODER.raw_decode(self._text, start)
            value_start = self._past_gap(name_end)
            members.append(_Member(name, start, value_start, _DECODER.raw_decode(self._text, value_start)[1]))
            start = self._past_gap(members[-1].end)
        return members

    def _past_gap(self, position: int) -> int:
        gap = _GAP.match(self._text, position)
        assert gap is not None
        return gap.end()
