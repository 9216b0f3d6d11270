"""Numbers the sessions and actions that a model is given, and checks what its answer cites."""

import re
from dataclasses import dataclass, field
from typing import Any

from followspot.ask.answers import Citation
from followspot.util.text import clip, first_line

_LABEL_LENGTH = 100
_CITATION = re.compile(r'\[#(\d{1,6})(?:[:,]? *["“«]([^\n]{1,300}?)["”»])?\]')


@dataclass(slots=True)
class _Source:
    session_id: str
    action_id: str | None
    label: str = ""
    texts: list[str] = field(default_factory=list)


class Sources:
    """What the model has been given of the record, for one question."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, str | None], int] = {}
        self._sources: dict[int, _Source] = {}

    def numbered(self, value: Any, within: _Source | None = None) -> Any:
        """Returns a tool's result with a `cite` on every object that names a session or an action."""
        match value:
            case {"session_id": str(session_id)}:
                key = session_id, value.get("action_id")
                number = self._numbers.setdefault(key, len(self._numbers) + 1)
                source = self._sources.setdefault(number, _Source(*key))
                source.label = source.label or _label_of(value)
                return {"cite": f"#{number}"} | {name: self.numbered(item, source) for name, item in value.items()}
            case dict():
                return {name: self.numbered(item, within) for name, item in value.items()}
            case list():
                return [self.numbered(item, within) for item in value]
            case str() if within is not None:
                within.texts.append(_plain(value))
        return value

    def cited_in(self, answer: str) -> list[Citation]:
        """A citation checks if its number was given to the model, and each of its quotations is in that source."""
        quotations: dict[int, list[str]] = {}
        for number, quotation in _CITATION.findall(answer):
            quotations.setdefault(int(number), []).extend([quotation] if quotation else [])
        return [self._citation(number, [*dict.fromkeys(quoted)]) for number, quoted in quotations.items()]

    def _citation(self, number: int, quotations: list[str]) -> Citation:
        if (source := self._sources.get(number)) is None:
            return Citation(number, None, None, quotations, verified=False)
        verified = all(any(_plain(quotation) in text for text in source.texts) for quotation in quotations)
        return Citation(number, source.session_id, source.action_id, quotations, verified, source.label)


def without_quotations(answer: str) -> str:
    """Returns the answer with each citation as a bare [#N]."""
    return _CITATION.sub(lambda citation: f"[#{int(citation[1])}]", answer)


def _label_of(given: dict[str, Any]) -> str:
    names = ("command", "object", "path") if given.get("action_id") else ("title",)
    return clip(first_line(next((given[name] for name in names if name in given), "")), _LABEL_LENGTH)


def _plain(text: str) -> str:
    return " ".join(text.replace('\\"', '"').casefold().split())
