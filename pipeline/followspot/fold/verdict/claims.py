"""Finds the sentences of a reply which say that checks pass.

A reply is cut into sentences, and those into clauses. A clause makes a claim if it has a subject (tests, the
build, lint, types, or a quoted command) with a word of success, and nothing that denies or hedges it.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from followspot.fold.facts import Statement
from followspot.fold.runs import CheckSettings
from followspot.fold.verdict import wording
from followspot.fold.verdict.checks import read_checks
from followspot.rows import CheckKind
from followspot.util.text import clip

_READ_LENGTH = 16_000
"""Of a longer reply, so much is read at each end."""
_SENTENCE_LENGTH = 600
_TEXT_LENGTH = 240
_MOST_SENTENCES = 40
_MOST_STATEMENTS = 16
_MOST_SUBJECTS = 10

_FENCED = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)", re.MULTILINE | re.DOTALL)
_LIST_OF_COMMANDS = re.compile(r"(?<=:)\n(?:\n?[ \t]{0,8}[-*] `[^`\n]++`(?=\n|\Z)){1,20}")
_NOT_ASSERTED = re.compile(r"\s*(?:>|[-*] \[ \])")
_LIST_ITEM = re.compile(r"\s*(?:[-*+•]|\d+\.)\s(?!\[x\])|\s*$")
_MARKUP = re.compile(r"\*\*|__|^\s*(?:[-*+•#]+|\d+\.)\s+")
_SENTENCE = re.compile(r"(?:`[^`]{1,300}+`|[^.!?]|[.!?](?!\s))++[.!?]?")
_CODE = re.compile(r"`([^`\n]++)`")
_QUOTED = re.compile(r'"[^"\n]*+"|“[^”“\n]*+”|«[^»«\n]*+»')
_BRACKETED = re.compile(r"\(([^()]*+)\)")
_CLAUSE_END = re.compile(
    r";(?! (?:both|all) (?:pass|green|clean))|\s(?:but|while|though|although|however|because|since|so|но|а|хотя)\s",
    re.IGNORECASE,
)
_PHRASE_START = re.compile(r"[,:|—–]|\s-\s|\s(?:and|и)\s")
_TICK = re.compile(r"[✅✓✔]")
_WORD = re.compile(r"[^\s,;:|—–]")
_NUMBER = re.compile(r"(?<![\w\x00])\d")


def read_claims(reply: str, settings: CheckSettings) -> tuple[Statement, ...]:
    if len(reply) > 2 * _READ_LENGTH:
        reply = reply[:_READ_LENGTH] + "\n" + reply[-_READ_LENGTH:]
    if not wording.HINT.search(reply.lower()):
        return ()
    sentences = list(_sentences(reply))
    hinted = [sentence for sentence in sentences if wording.HINT.search(sentence.lower())]
    if len(hinted) > _MOST_SENTENCES:
        hinted = hinted[: _MOST_SENTENCES // 2] + hinted[-_MOST_SENTENCES // 2 :]
    found = [statement for text in hinted for statement in _Sentence(text, settings).statements()]
    if not found:
        return ()
    admitted, doubted = _troubled_kinds(sentences, settings)
    statements = (
        replace(one, admits=_is_among(one, admitted), partial=one.partial or _is_among(one, doubted)) for one in found
    )
    return tuple(dict.fromkeys(statements))[-_MOST_STATEMENTS:]


def _is_among(statement: Statement, kinds: set[CheckKind | None]) -> bool:
    return bool(kinds if statement.kind is None else {None, statement.kind} & kinds)


def _sentences(reply: str) -> Iterator[str]:
    """The sentences that the agent asserts: no code blocks, block quotes, plans, open to-dos or questions."""
    reply = _LIST_OF_COMMANDS.sub(_on_one_line, _FENCED.sub("", reply.replace("\r\n", "\n")))
    is_plan = False
    for line in reply.split("\n"):
        if _NOT_ASSERTED.match(line) or (is_plan and _LIST_ITEM.match(line)):
            continue
        text = _MARKUP.sub("", line).strip()
        may_be_heading = text.endswith(":") or line.startswith(("#", "**"))
        is_plan = may_be_heading and wording.PLAN_HEADING.search(text) is not None
        for sentence in map(str.strip, _SENTENCE.findall(text)):
            if sentence and not sentence.endswith("?"):
                yield sentence[:_SENTENCE_LENGTH]


def _shortened(sentence: str) -> str:
    """Cuts a long sentence so that its last word of success stays."""
    last = max((hint.start() for hint in wording.HINT.finditer(sentence.lower())), default=0)
    if len(sentence) > _TEXT_LENGTH and last > _TEXT_LENGTH * 3 // 4:
        sentence = "…" + sentence[last - _TEXT_LENGTH // 2 :].partition(" ")[2]
    return clip(sentence, _TEXT_LENGTH)


def _on_one_line(commands: re.Match[str]) -> str:
    return " " + ", ".join(code[0] for code in _CODE.finditer(commands[0]))


class _Sentence:
    """A sentence without its quotations, and with a numbered placeholder for each span of code."""

    def __init__(self, text: str, settings: CheckSettings) -> None:
        self._settings, self._shown = settings, _shortened(text)
        self._code: list[str] = []
        unquoted = _QUOTED.sub("…", _CODE.sub(self._placeholder, text.replace("\x00", "")))
        unquoted = wording.UNMARKED_COMMAND.sub(self._placeholder, unquoted)
        self._plain = _TICK.sub(" ok ", wording.SLASHED.sub(r"\1, ", unquoted))

    def statements(self) -> Iterable[Statement]:
        """One for each check. A remark in brackets is read only for checks of which the rest says nothing."""
        found: dict[tuple[CheckKind | None, str], Statement] = {}
        for reading in dict.fromkeys((_BRACKETED.sub("", self._plain), _BRACKETED.sub(r": \1;", self._plain))):
            for clause in _CLAUSE_END.split(reading):
                for statement in self._statements_in(_before_hedge(clause.strip(" .!"))):
                    found.setdefault((statement.kind, statement.name), statement)
        return [statement for statement in found.values() if statement.kind] or found.values()

    def kinds(self) -> set[CheckKind | None]:
        """The kinds of check that it mentions."""
        return {one.kind for subject in _subjects(self._plain) for one in self._checks_named(subject)}

    def _statements_in(self, clause: str) -> Iterator[Statement]:
        for subject, before, between, after in (*_subjects_before_success(clause), *_subjects_after_success(clause)):
            if wording.DENIAL.search(before + subject[0]):
                continue
            is_part = _speaks_of_part(clause, subject, before, after)
            total = not is_part and wording.TOTAL.search(f"{before} {subject[0]} {between}") is not None
            counted = _NUMBER.search(f"{before} {between}") is not None
            for one in self._checks_named(subject):
                yield replace(one, partial=is_part, total=total, counted=counted)
        for phrase in _PHRASE_START.split(clause):
            for kind, pattern in wording.WHOLE_CLAIMS.items():
                if pattern.search(phrase.strip()) and not wording.DENIAL.search(phrase):
                    yield Statement(kind, self._shown, partial=wording.PLACE.search(phrase) is not None)

    def _checks_named(self, subject: re.Match[str]) -> list[Statement]:
        if tool := subject["tool"]:
            return [Statement(wording.TOOLS.get(tool.lower()), self._shown, tool.lower())]
        if not subject["command"]:
            return [Statement(next((kind for kind in wording.KINDS if subject[kind]), None), self._shown)]
        runs = read_checks(self._code[int(subject[0].strip("\x00"))], "", 0, None, self._settings)
        return [Statement(run.kind, self._shown, run.name, run.scope) for run in runs if run.kind != "delivery"]

    def _placeholder(self, code: re.Match[str]) -> str:
        self._code.append(code[0].strip("`"))
        return f"\x00{len(self._code) - 1}\x00"


_Found = tuple[re.Match[str], str, str, str]
"""A subject, the words before it in its phrase, those up to its word of success, and those after both."""


def _subjects_before_success(clause: str) -> Iterator[_Found]:
    """As in "all tests and lint now pass"."""
    for subject in _subjects(clause):
        if success := wording.SUCCESS.search(clause, subject.end()):
            is_tick = success[0] == "ok"
            place = None if is_tick else wording.PLACE_PHRASE.match(clause, subject.end(), success.start())
            between = clause[(place or subject).end() : success.start()]
            before, after = _phrase_before(clause, subject.start()), _phrase_after(clause, success.end())
            is_other_tick = (
                is_tick and "|" in clause and (_narrows(before) or after) and not wording.SUCCESS.search(after)
            )
            if _only_connects(between) and not is_other_tick and not (place and wording.FAILURE.search(place[0])):
                yield subject, before, between, after


def _subjects_after_success(clause: str) -> Iterator[_Found]:
    """As in "verified with `make test` and `make lint`"."""
    success = wording.SUCCESS_FIRST.search(clause)
    if (
        not success
        or wording.DENIAL.search(clause, 0, success.start())
        or wording.FAILURE.search(clause, success.end())
    ):
        return
    subjects = _subjects(clause, success.end())
    listed = [subject for subject in subjects if _only_connects(clause[success.end() : subject.start()])]
    is_bare = success[0].lower() == "verified"  # "verified tests exist" says nothing of a run
    for subject in listed if len(listed) > is_bare else ():
        before = _phrase_before(clause[success.end() :], subject.start() - success.end())
        yield subject, before, "", _phrase_after(clause, subject.end())


def _subjects(text: str, start: int = 0) -> Iterator[re.Match[str]]:
    return islice(wording.SUBJECT.finditer(text, start), _MOST_SUBJECTS)


def _only_connects(words: str) -> bool:
    """Whether there is nothing in them but other subjects and small words."""
    return not _WORD.search(wording.BETWEEN.sub(" ", wording.SUBJECT.sub(" ", words)))


def _speaks_of_part(clause: str, subject: re.Match[str], before: str, after: str) -> bool:
    """As "the new tests", "the test", "tests for the cart", "pass on Linux" and "9 of 10 tests" do."""
    is_one = wording.SINGULAR.search(subject[0]) and not wording.TOTAL.search(before)
    is_narrowed = is_one or wording.PLACE_PHRASE.match(clause, subject.end())
    is_elsewhere = wording.PLACE.search(after) or wording.CIRCUMSTANCE.search(clause)
    return bool(_narrows(before) or is_narrowed or is_elsewhere or wording.FRACTION.search(clause))


def _narrows(before: str) -> bool:
    return bool(wording.NOT_NARROWING.sub("", before).strip())


def _before_hedge(clause: str) -> str:
    """The clause, up to the first phrase that is hedged."""
    hedge = wording.HEDGE.search(clause)
    return clause[: hedge.start() - len(_phrase_before(clause, hedge.start()))] if hedge else clause


def _phrase_before(clause: str, at: int) -> str:
    return _PHRASE_START.split(clause[:at])[-1]


def _phrase_after(clause: str, at: int) -> str:
    return _PHRASE_START.split(clause[at:], maxsplit=1)[0].strip()


def _troubled_kinds(
    sentences: list[str], settings: CheckSettings
) -> tuple[set[CheckKind | None], set[CheckKind | None]]:
    """The kinds of which the reply admits a failure, and those of which it may. None stands for no stated kind."""
    admitted: set[CheckKind | None] = {None} if any(map(wording.EXCEPTION.search, sentences)) else set()
    doubted: set[CheckKind | None] = set()
    troubled = [text for text in sentences if wording.FAILURE.search(wording.NO_FAILURE.sub("", text))]
    for text in troubled[-_MOST_SENTENCES:]:
        if not wording.MENDED.search(text):
            kinds = _Sentence(text, settings).kinds() or ({None} if wording.COUNTED_FAILURES.search(text) else set())
            is_plain = wording.FAILURE.search(wording.VAGUE_FAILURE.sub("", wording.NO_FAILURE.sub("", text)))
            (admitted if is_plain else doubted).update(kinds)
    return admitted, doubted
