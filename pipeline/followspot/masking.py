"""Finds secrets in text and puts a visible mark in their place.

Each built-in pattern begins with a fixed word, and none can scan far from it and then fail, so the
time is linear in the text. Where a pattern has a group named `secret`, only that group is replaced.
"""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict, replace

from followspot.errors import FollowspotError
from followspot.events import Event, ToolCall, ToolResult
from followspot.tools.status import readable
from followspot.util.jsontext import JsonObject, as_object, as_text

LONGEST_SECRET = 20_000
"""Characters, with room to spare for a private key. Mask so much on either side of a text that is to be cut out."""

_QUOTE = r"""(?:\\?["'])"""
_NAMES = "password|passwd|passphrase|secret|token|(?:api|access|secret|private|account)[_-]?key"
_CAPITALS = _NAMES.upper() + "|_PASS|_PWD|KEY_BASE"
_NOT_A_REFERENCE = r"(?![$<{%(\[‹])"
_VALUE = r"""[^\s"'\\&,;]"""
# `settings.key`, `read(` and `Optional[`, and names of types and of other secrets, are code.
_NOT_CODE = (
    r"(?!(?:self|this|os|process|settings|config|args|env)\.|[A-Za-z_.]{1,64}+[(\[]"
    rf"|(?:[A-Za-z_.]{{0,48}}[_.](?i:{_NAMES})|string|None|null|true|false|True|False|undefined)\b)"
)
_OF_A_PROGRAM = r"\b[^\n|;&]{0,200}? "

# The body of a key that is cut off ends where it may; only what looks like its lines is masked.
_PRIVATE_KEY = re.compile(r"(-----BEGIN [A-Z ]{0,24}PRIVATE KEY(?: BLOCK)?-----)((?:[^-]|-(?!----)){1,16000}+)")
_LINE_OF_A_KEY = re.compile(r"\\++[^/]|(?P<secret>[A-Za-z0-9/](?:[A-Za-z0-9+/]|\\/){19,}+=*+)")
_FULL_LINE_OF_A_KEY = re.compile(r"[A-Za-z0-9+/\\]{40}")
_HEADERS_OF_A_KEY = 300

_BUILT_IN = {
    "aws": r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    "github": r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}",
    "gitlab": r"glpat-[\w-]{20,}",
    "google": r"AIza[\w-]{35}|ya29\.[\w.-]{30,}|GOCSPX-[\w-]{20,}",
    "slack": r"xox[abeprs]-[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/[\w/]{20,}",
    "chat": r"(?:api\.telegram\.org/bot\d{1,20}:|discord\.com/api/webhooks/\d{1,20}/)(?P<secret>[\w-]{20,})",
    "stripe": r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/=]{24,}",
    "api-key": r"sk-(?:(?<![A-Za-z0-9]sk-)|(?<=\\[nt]sk-))[\w-]{20,}",
    "package-token": r"npm_[A-Za-z0-9]{36}|pypi-Ag[\w-]{40,}|hf_[A-Za-z0-9]{30,}",
    "jwt": r"eyJ[\w-]{8,256}+\.eyJ[\w.-]{16,}",
    "password": r"://[^\s/:\"']{0,128}+:(?!\d{1,5}[?#])" + _NOT_A_REFERENCE + r"(?P<secret>[^\s/\"']{1,256})@",
    "authorization": r"(?:Bearer|bearer|Basic) (?=[\w.~+/=-]{0,64}[\d=])(?P<secret>[\w.~+/=-]{12,})",
}
_NAMED_VALUES = (
    # In `"Password: " + x` the quote closes a text, and what follows it is code.
    rf"(?i:{_NAMES}|_pass){_QUOTE}?\]? {{0,32}}(?::=|=>|[:=]|: ?str(?:ing)? =) {{0,32}}{_QUOTE}(?![\s),;+]|\.\w+\()"
    rf"{_NOT_A_REFERENCE}(?P<secret>[^\"'\\\n]{{4,}})",
    rf"(?:{_CAPITALS})(?:=|: ){_NOT_A_REFERENCE}{_NOT_CODE}(?P<secret>[^\s\"'\\,;]{{4,}})",
    rf"[-?&_;](?:{_NAMES}|Password)={_NOT_A_REFERENCE}{_NOT_CODE}(?![a-z_.]{{1,64}}+[,)])(?P<secret>{_VALUE}{{6,}})",
    rf"--(?:[a-z]{{1,16}}-)?(?:{_NAMES}) (?!-){_QUOTE}?{_NOT_A_REFERENCE}(?P<secret>{_VALUE}{{4,}})",
    rf"(?i:{_NAMES})(?:: | = |=)(?!u?int\d|base64|sha\d|bytes\d)(?=[\w+/@!#*-]{{0,64}}\d)"
    r"(?P<secret>[\w+/=@!#*-]{256,}+|[\w+/=@!#*-]{7,255}+(?![.(\[]))",
    rf"[Aa]uthorization{_QUOTE}?: ?{_QUOTE}?(?:(?:Bearer|Basic|[Tt]oken|Bot|ApiKey) )(?P<secret>[\w.~+/=-]{{12,}})",
    rf"curl{_OF_A_PROGRAM}(?:-u ?|--user[ =]){_QUOTE}?[^\s:]{{0,128}}+:{_NOT_A_REFERENCE}(?P<secret>{_VALUE}+)",
    rf"(?:(?:mysql|mysqldump|mariadb){_OF_A_PROGRAM}-p|(?:sshpass\b ?|docker login{_OF_A_PROGRAM})-p ?"
    rf"|redis-cli{_OF_A_PROGRAM}-a ){_QUOTE}?{_NOT_A_REFERENCE}(?P<secret>{_VALUE}+)",
)
_SECRET_FIELD = re.compile(rf"(?i)(?:{_NAMES})$")
_SECRET_OPTION = re.compile(rf"--(?:[a-z]{{1,16}}-)?(?:{_NAMES})")
# A character of a word. Scripts that put no space between words are left out, or a whole sentence would be one.
_OF_A_WORD = r"[^\s‹›…\u2e80-\U0010ffff]"
_CUT_WORDS = re.compile(rf"(?<!{_OF_A_WORD}){_OF_A_WORD}*+…{_OF_A_WORD}*+|…{_OF_A_WORD}*+")
_KEPT = frozenset({"id", "session_id", "call_id", "parent_id", "parent_call_id", "child_id", "role", "printed"})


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
    """Masks secrets in text, JSON values and events."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        """`patterns` are regular expressions for more secrets."""
        self._sources = tuple(patterns)
        self._patterns = [_Pattern(re.compile(source), f"‹masked:{kind}›") for kind, source in _BUILT_IN.items()]
        for source in (*_NAMED_VALUES, *self._sources):
            try:
                self._patterns.append(_Pattern(re.compile(source), "‹masked›"))
            except re.error as error:
                raise FollowspotError(f"the secret pattern {source!r} is no regular expression: {error}") from None

    @cached_property
    def for_rows(self) -> "Masker":
        """The masker for rows and other texts that a length limit may have cut."""
        return _RowMasker(self._sources)

    def text(self, text: str) -> str:
        text = _PRIVATE_KEY.sub(_masked_key, text)
        for pattern in self._patterns:
            text = pattern.expression.sub(pattern.replace, text)
        return text

    def event(self, event: Event) -> Event:
        """A copy with every text masked. Ids are kept, since they tie events together."""
        masked = self._fields(event)
        if isinstance(event, ToolCall) and isinstance(event.arguments, str) and (given := as_object(event.arguments)):
            # Masked as text, a secret would hide behind JSON's escapes, or take a closing quote with it.
            arguments = self.value(given)
            masked["arguments"] = event.arguments if arguments == given else as_text(arguments)
        if isinstance(event, ToolResult) and masked.get("output", event.output) != event.output:
            masked |= self._kept_readable(event, masked["output"])
        return replace(event, **masked)

    def _fields(self, part: Struct) -> JsonObject:
        """The masked fields of a struct. Their names are the format's own, so no pattern may touch them."""
        return {name: self.value(value) for name, value in asdict(part).items() if value and name not in _KEPT}

    def _kept_readable(self, result: ToolResult, masked: Any) -> JsonObject:
        """The fields that masking has put wrong: where the command's own output lies, or JSON with an exit code."""
        if result.printed:
            text, (start, end) = readable(result.output), result.printed
            header, printed, footer = map(self.text, (text[:start], text[start:end], text[end:]))
            parts = header + printed + footer
            output = parts if isinstance(masked, str) else masked
            return {"output": output, "printed": (len(header), max(len(readable(output)) - len(footer), 0))}
        if isinstance(masked, str) and (given := as_object(result.output)) and not as_object(masked):
            return {"output": as_text(self.value(given))}
        return {}

    def value(self, value: Any, name: str = "") -> Any:
        """Any JSON, or a part of an event. Text under a name such as `password` goes whole."""
        match value:
            case str():
                return "‹masked›" if value and names_a_secret(name) else self.text(value)
            case dict():
                return {self.text(key): self.value(item, key) for key, item in value.items()}
            case list() | tuple():
                return [self.value(item, _option(before) or name) for before, item in pairwise([None, *value])]
            case Struct():
                return replace(value, **self._fields(value))
        return value


class _RowMasker(Masker):
    """Also drops the word on either side of a "…", which marks a cut, since half a secret matches no pattern."""

    def text(self, text: str) -> str:
        masked = super().text(text)
        return _CUT_WORDS.sub("…", masked) if "…" in masked else masked


def names_a_secret(name: str) -> bool:
    """Whether a field of this name, such as `db_password`, holds a secret."""
    return _SECRET_FIELD.search(name[-16:]) is not None


def _option(word: Any) -> str | None:
    """The word, if it is an option such as `--password`, which names the next word of an argv list."""
    return word if isinstance(word, str) and _SECRET_OPTION.fullmatch(word) else None


def _masked_key(key: re.Match[str]) -> str:
    """Masks a private key line by line, so that line numbers, a patch's signs and the quotes of code stay."""
    opening, body = key.groups()
    if not _FULL_LINE_OF_A_KEY.search(body, 0, _HEADERS_OF_A_KEY):
        return key[0]
    return opening + _LINE_OF_A_KEY.sub(lambda line: "‹masked:private-key›" if line["secret"] else line[0], body)


def mask(text: str) -> str:
    """The text with the built-in patterns masked."""
    return _built_in().text(text)


@cache
def _built_in() -> Masker:
    return Masker()
