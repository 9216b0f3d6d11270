"""Finds secrets in text and puts a visible mark in their place.

Each built-in pattern begins with a fixed word, and none can scan far from it and then fail, so the
time is linear in the text. Where a pattern has a group named `secret`, only that group is replaced.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import msgspec

from followspot.errors import FollowspotError
from followspot.events import Event, ToolResult

_QUOTE = r"""(?:\\?["'])"""
_NAMES = "password|passwd|secret|token|api[_-]?key|access[_-]?key|secret[_-]?key|private[_-]?key"
_NOT_A_REFERENCE = r"(?![$<{%(\[‹])"
_VALUE = r"""[^\s"'\\&,;]"""

_BUILT_IN = {
    # A key that is cut off is masked as far as it goes. The body may be inside JSON or a numbered read.
    "private-key": r"-----BEGIN [A-Z ]{0,24}PRIVATE KEY(?: BLOCK)?-----(?P<secret>(?:[^-\"'`‹]++|-(?!----))++)",
    "aws": r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    "github": r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}",
    "gitlab": r"glpat-[\w-]{20,}",
    "google": r"AIza[\w-]{35}",
    "slack": r"xox[abeprs]-[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/[\w/]{20,}",
    "stripe": r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    "api-key": r"sk-(?:(?<![A-Za-z0-9]sk-)|(?<=\\[nt]sk-))[\w-]{20,}",
    "package-token": r"npm_[A-Za-z0-9]{36}|pypi-Ag[\w-]{40,}|hf_[A-Za-z0-9]{30,}",
    "jwt": r"eyJ[\w-]{8,256}+\.eyJ[\w.-]{16,}",
    "password": r"://[^\s/:@\"']{0,128}+:" + _NOT_A_REFERENCE + r"(?P<secret>[^\s/\"']{1,256})@",
    "authorization": r"(?:Bearer|bearer|Basic) (?=[\w.~+/=-]{0,64}[\d=])(?P<secret>[\w.~+/=-]{12,})",
}
_NAMED_VALUES = (
    rf"(?i:{_NAMES}){_QUOTE}? ?[:=] ?{_QUOTE}{_NOT_A_REFERENCE}(?P<secret>[^\"'\\\n]{{4,}})",
    rf"(?:{_NAMES.upper()})(?:=|: ){_NOT_A_REFERENCE}(?P<secret>{_VALUE}{{4,}})",
    rf"[-?&_](?:{_NAMES})={_NOT_A_REFERENCE}(?P<secret>{_VALUE}{{6,}})",
    rf"--(?:{_NAMES}) (?!-){_NOT_A_REFERENCE}(?P<secret>{_VALUE}{{4,}})",
    rf"(?i:{_NAMES})(?:: | = |=)(?=[\w+/-]{{0,64}}\d)(?P<secret>[\w+/=-]{{8,}}+)(?![.(\[])",
)
_SECRET_FIELD = re.compile(rf"(?i)(?:{_NAMES})$")
_IDENTIFIERS = frozenset({"type", "id", "session_id", "call_id", "parent_id", "parent_call_id", "child_id"})


class _Pattern(NamedTuple):
    expression: re.Pattern[str]
    mark: str

    def replace(self, match: re.Match[str]) -> str:
        start, end = match.span("secret") if match.groupdict().get("secret") else match.span()
        if start == end:
            return ""
        # Line ends stay, so that line numbers and counts of changed lines are as they were.
        line_ends = "\n" * match.string.count("\n", start, end)
        return match.string[match.start() : start] + self.mark + line_ends + match.string[end : match.end()]


class Masker:
    def __init__(self, patterns: Iterable[str] = ()) -> None:
        """`patterns` are regular expressions for more secrets."""
        self._patterns = [_Pattern(re.compile(source), f"‹masked:{kind}›") for kind, source in _BUILT_IN.items()]
        for source in (*_NAMED_VALUES, *patterns):
            try:
                self._patterns.append(_Pattern(re.compile(source), "‹masked›"))
            except re.error as error:
                raise FollowspotError(f"the secret pattern {source!r} is no regular expression: {error}") from None

    def text(self, text: str) -> str:
        for pattern in self._patterns:
            text = pattern.expression.sub(pattern.replace, text)
        return text

    def event(self, event: Event) -> Event:
        """A copy with every text masked. Ids are kept, since they tie events together."""
        fields = msgspec.to_builtins(event)
        masked = {name: value if name in _IDENTIFIERS else self._value(value) for name, value in fields.items()}
        if isinstance(event, ToolResult) and event.printed and isinstance(event.output, str):
            start, end = event.printed
            header, printed, footer = map(
                self.text, (event.output[:start], event.output[start:end], event.output[end:])
            )
            masked |= {"output": header + printed + footer, "printed": (len(header), len(header) + len(printed))}
        return msgspec.convert(masked, type(event))

    def _value(self, value: Any, name: str = "") -> Any:
        match value:
            case str():
                return "‹masked›" if value and _SECRET_FIELD.search(name[-16:]) else self.text(value)
            case dict():
                return {self.text(key): self._value(item, key) for key, item in value.items()}
            case list() | tuple():
                return [self._value(item, name) for item in value]
        return value


def mask(text: str) -> str:
    """The text with the built-in patterns masked."""
    return _built_in().text(text)


@cache
def _built_in() -> Masker:
    return Masker()
