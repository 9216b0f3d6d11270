"""Finds the sentences of a reply which say that checks pass, in English and Russian.

A reply is cut into sentences, and those into clauses. A clause makes a claim if it has a subject (tests, the
build, lint, types, or a quoted command) with a word of success, and nothing that denies or hedges it.
"""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from followspot.fold.facts import Statement
from followspot.fold.runs import CheckSettings
from followspot.fold.verdict.checks import read_checks
from followspot.rows import CheckKind
from followspot.util.text import clip

_READ_LENGTH = 16_000
"""Of a longer reply, so much is read at each end."""
_SENTENCE_LENGTH = 600
_TEXT_LENGTH = 240
_MOST_SENTENCES = 40
_MOST_STATEMENTS = 16


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w/.-])(?:{pattern})(?![\w/-]|\.\w)", re.IGNORECASE | re.VERBOSE)


_SUBJECTS: dict[CheckKind, str] = {
    "test": r"""(?:test\ )?suites? | test\ (?:cases|files|functions) | tests? | specs | e2e
        | (?:авто|юнит-)?тест(?:ы|ов|а)?""",
    "build": r"builds? | compilation | сборка | билд | компиляция",
    "lint": r"lint(?:s|ers?|ing)? | format(?:ting|ter) | линт(?:еры?|инг)?",
    "types": r"""type[\ -]?check(?:s|ing|er)? | types | typescript(?:\ compilation)?
        | проверка\ типов | типы | типизация | тайпчек""",
}
_TOOLS: dict[str, CheckKind] = {
    **dict.fromkeys(("pytest", "vitest", "jest", "rspec", "phpunit"), "test"),
    **dict.fromkeys(("eslint", "ruff", "biome", "clippy", "gofmt", "vet", "golangci-lint", "prettier"), "lint"),
    **dict.fromkeys(("rubocop", "flake8", "pylint", "shellcheck"), "lint"),
    **dict.fromkeys(("tsc", "mypy", "pyright", "phpstan"), "types"),
}
"""Those that replies name without marking them as code."""
_SUBJECT = _words(
    "|".join(f"(?P<{kind}>{words})" for kind, words in _SUBJECTS.items())
    + rf"| (?:go\ |cargo\ )?(?P<tool>{'|'.join(_TOOLS)}) | (?P<command>\x00\d+\x00)"
    + r"| (?P<any>checks? | (?:quality\ )?gates | validations? | everything | проверки)"
)
_SLASHED = re.compile(
    r"\b(build|vet|tests?|lint|fmt|typecheck|types)/(?=(?:build|vet|tests?|lint|fmt|type\w+)\b)", re.IGNORECASE
)
_SUCCESS = _words(
    r"""pass(?:es|ed|ing)?(?!\ (?:through|to|it|them|the|an?|as|into|\x00\d+\x00)\b) | green | clean(?:ly)? | ok
    | succe(?:eds?|eded|ss(?:ful(?:ly)?)?) | (?:no|0|zero)\ (?:issues|errors|failures|findings)
    | проход[ия]т | прош(?:[её]л|л[аио]) | пройден[аы]? | зел[её]н(?:ы[ей]?|ая) | успешн[аоы]? | чист(?:[аоы]|ы[ей]|ая)?
    | без\ (?:ошибок|замечаний)"""
)
_TICK = re.compile(r"[✅✓✔]")
_WHOLE_CLAIMS: dict[CheckKind | None, re.Pattern[str]] = {
    "test": _words(
        r"""pass(?:es|ed|ing)\ all\ (?:the\ )?(?:\d+\ )?tests | ^(?:no|0|zero)\ (?:failing\ tests|test\ failures)$
        | (?:проходят|прошли|пройдены)\ вс[её]\ (?:\d+\ )?тест(?:ы|ов|а)"""
    ),
    "build": _words(
        r"""(?:compiles|builds)(?:\ and\ \w+)?\ (?:clean(?:ly)?|fine|successfully|without\ errors)
        | (?:everything|code|it|project)\ (?:now\ |still\ )?(?:compiles|builds)$
        | (?:compiled|built)\ (?:cleanly|successfully) | собира[ею]тся | компилиру[ею]тся"""
    ),
    "lint": _words(r"(?:no|0|zero)\ lint(?:er|ing)?\ (?:issues|errors|warnings) | linted\ (?:successfully|cleanly)"),
    "types": _words(r"(?:no|0|zero)\ (?:type|typescript)\ errors | ошибок\ типов\ нет"),
    None: _words(r"^(?:all|вс[её])\ (?:green|clean|pass(?:ing|ed)?|зел[её]ное|проходит)$"),
}
_HEDGE = _words(
    r"""should | would | will | might | may | could | can | must | if | once | how | until | unless | whether
    | when(?:ever)? | said | says
    | hope(?:fully)? | expects? | likely | probably | presumably | let\ me | let's | \w+'ll | \w+'d | needs? | going\ to
    | (?:to|please)\ (?:make|get|ensure|verify|confirm|check|see|keep) | make\ sure | ensures? | verify(?!:) | confirm
    | requires? | previously | earlier | originally | used\ to | were | was | before\ (?:my|the|this|these)
    | claim(?:s|ed)? | goal | criteri(?:a|on) | todo | assum\w+ | even\ though | despite | only\ because
    | должн[аоы]? | должен | буд[еу]т | если | когда | чтобы | надеюсь | возможно | вероятно | наверное | нужно | надо
    | скорее\ всего | убеди\w+ | проверю | проверьте | раньше | бы | ли"""
)
_DENIAL = _words(r"not | never | cannot | \w+n[’']t | no\ longer | none | some | neither | no\ tests? | не | ни")
_FAILURE = _words(
    r"""fail(?:s|ed|ing|ures?)? | broken | red | flaky | flakes? | abort(?:s|ed)? | crash(?:es|ed)? | timed?\ out
    | errors? | warnings? | issues | (?:\w+n[’']t|not)\ (?:\w+\ )?(?:pass|complete|run|compile|build)\w*
    | пада\w+ | упа[лв]\w* | ошиб\w+ | сломан\w* | красн\w+ | не\ прох\w+ | не\ прош\w+"""
)
_NO_FAILURE = _words(r"(?:no|0|zero|without|без|нет)\ (?:\w+\ ){0,2}?(?:fail|error|warning|issue|ошиб|паден)\w*")
_MENDED = _words(r"fix(?:ed|es|ing)? | resolved | was | were | previously | now\ pass\w* | исправ\w+ | почин\w+")
_EXCEPTION = _words(
    r"""pre-?existing | unrelated | except | apart\ from | aside\ from | other\ than | all\ but | remaining
    | not\ (?:related|caused|introduced) | known\ (?:issue|failure)s? | кроме | за\ исключением | не\ связан\w*"""
)
_TOTAL = _words(r"all | every | full | whole | entire | everything | вс[её] | весь")
_PLAIN_WORD = _words(
    r"""all | every | the | full | whole | entire | complete | and | now | but | so | that | also | done | with | ok
    | [\d,]+ | project | test | вс[её] | весь | теперь | и | готово"""
)
_SINGULAR = _words(r"^(?:test|тест)$")
_NUMBER = re.compile(r"(?<![\w\x00])\d")
_PART = _words(r"for | in | on | of | under | locally | individually | isolation | alone | для | в | на | локально")
_FRACTION = re.compile(r"\b(\d+) ?(?:/|of|out of|из) ?(?!\1\b)\d+\b")

_FENCED = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)", re.MULTILINE | re.DOTALL)
_NOT_ASSERTED = re.compile(r"\s*(?:>|[-*] \[ \])")
_QUOTED = re.compile(r'"[^"\n]*+"|“[^”“\n]*+”|«[^»«\n]*+»')
_CODE = re.compile(r"`([^`\n]++)`")
_MARKUP = re.compile(r"\*\*|__|^\s*(?:[-*+•#]+|\d+\.)\s+")
_SENTENCE = re.compile(r"(?:`[^`]{1,300}+`|[^.!?]|[.!?](?!\s))++[.!?]?")
_CLAUSE_END = re.compile(
    r";(?! (?:both|all) (?:pass|green|clean))|\s(?:but|while|though|although|however|because|since|so|но|а|хотя)\s",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"\(([^()]*+)\)")
_PHRASE_START = re.compile(r"[,:|—–]|\s-\s|\s(?:and|и)\s")
_WORD = re.compile(r"[^\s,;:|—–✅✓✔]+")
_HINT = re.compile(
    r"pass|green|clean|succe|ok\b|(?:no|0|zero) (?:issue|error|fail|find|lint|type)|compile|builds|[✅✓✔]"
    r"|прох|прош|пройд|зел|успеш|чист|без |собира|компил|ошибок"
)
_GAP_WORD = _words(
    r"""is | are | all | both | now | still | also | again | and | or | have | has | been | remains? | stays? | runs?
    | ran | already | verified | updated | added | which | results? | status | suite
    | continues?\ to | comes? | came | back | completely | fully | compiles? | completed? | reports? | checks? | with
    | [\d,/+&]+ | - | [→=] | и | теперь | вс[её] | снова | тоже | по-прежнему"""
)
_WHERE = re.compile(r"\s*(?:for|in|of|on|under|для|в|на)(?:\s+(?!and\b|that\b|to\b|not\b|не\b)[^\s,:|—–]++){1,3}")


def read_claims(reply: str, settings: CheckSettings) -> tuple[Statement, ...]:
    if len(reply) > 2 * _READ_LENGTH:
        reply = reply[:_READ_LENGTH] + "\n" + reply[-_READ_LENGTH:]
    if not _HINT.search(reply.lower()):
        return ()
    sentences = list(_sentences(reply))
    hinted = [sentence for sentence in sentences if _HINT.search(sentence.lower())]
    if len(hinted) > _MOST_SENTENCES:
        hinted = hinted[: _MOST_SENTENCES // 2] + hinted[-_MOST_SENTENCES // 2 :]
    found = [statement for sentence in hinted for statement in _statements(sentence, settings)]
    admitted = _admitted_kinds(sentences, settings) if found else set()
    statements = (
        replace(one, admits=True) if admitted and (one.kind is None or {None, one.kind} & admitted) else one
        for one in found
    )
    return tuple(dict.fromkeys(statements))[-_MOST_STATEMENTS:]


def _sentences(reply: str) -> Iterator[str]:
    """The sentences that the agent asserts: no code blocks, block quotes, open to-dos or questions."""
    for line in _FENCED.sub("", reply).split("\n"):
        if not _NOT_ASSERTED.match(line):
            for sentence in map(str.strip, _SENTENCE.findall(_MARKUP.sub("", line))):
                if sentence and not sentence.endswith("?"):
                    yield sentence[:_SENTENCE_LENGTH]


class _Sentence:
    """A sentence without its quotations, and with a numbered placeholder for each span of code."""

    def __init__(self, text: str, settings: CheckSettings) -> None:
        self._settings = settings
        self._code: list[str] = []
        self.plain = _SLASHED.sub(r"\1, ", _QUOTED.sub("…", _CODE.sub(self._placeholder, text.replace("\x00", ""))))

    def checks_named(self, subject: re.Match[str]) -> list[tuple[CheckKind | None, str, bool]]:
        """Each check's kind, its name if the subject gives one, and whether that runs only a part."""
        if tool := subject["tool"]:
            return [(_TOOLS[tool.lower()], tool.lower(), False)]
        if not subject["command"]:
            return [(next((kind for kind in _SUBJECTS if kind == subject.lastgroup), None), "", False)]
        runs = read_checks(self._code[int(subject[0].strip("\x00"))], "", 0, None, self._settings)
        return [(run.kind, run.name, run.scope.is_partial) for run in runs if run.kind != "delivery"]

    def _placeholder(self, code: re.Match[str]) -> str:
        self._code.append(code[1])
        return f"\x00{len(self._code) - 1}\x00"


def _statements(text: str, settings: CheckSettings) -> Iterable[Statement]:
    """One for each check. A remark in brackets is read only for checks of which the rest says nothing."""
    sentence, shown = _Sentence(text, settings), clip(text, _TEXT_LENGTH)
    found: dict[tuple[CheckKind | None, str], Statement] = {}
    for reading in dict.fromkeys((_ASIDE.sub("", sentence.plain), _ASIDE.sub(r": \1;", sentence.plain))):
        for clause in _CLAUSE_END.split(reading):
            for statement in _statements_in(clause, sentence, shown):
                found.setdefault((statement.kind, statement.name), statement)
    return [statement for statement in found.values() if statement.kind] or found.values()


def _statements_in(clause: str, sentence: _Sentence, shown: str) -> Iterator[Statement]:
    clause = _TICK.sub(" ok ", clause).strip(" .!")
    if hedge := _HEDGE.search(clause):
        clause = clause[: _phrase_start(clause, hedge.start())]
    for subject, success in _successes(clause):
        before = clause[_phrase_start(clause, subject.start()) : subject.start()]
        after = _PHRASE_START.split(clause[success.end() :], maxsplit=1)[0].strip()
        has_adjective = bool(_PLAIN_WORD.sub("", before).strip())
        is_job_done = success[0] == "ok" and (has_adjective or after) and not _SUCCESS.search(after) and "|" in clause
        if is_job_done or _DENIAL.search(before + subject[0]):
            continue
        is_part = has_adjective or _speaks_of_part(clause, subject, after)
        total = not is_part and _TOTAL.search(clause, subject.start() - len(before), success.start()) is not None
        counted = _NUMBER.search(clause, subject.start() - len(before), success.start()) is not None
        for kind, name, runs_part in sentence.checks_named(subject):
            yield Statement(kind, shown, name, partial=runs_part or is_part, total=total, counted=counted)
    for phrase in _PHRASE_START.split(clause):
        for kind, pattern in _WHOLE_CLAIMS.items():
            if pattern.search(phrase.strip()) and not _DENIAL.search(phrase):
                yield Statement(kind, shown, partial=_PART.search(phrase) is not None)


def _speaks_of_part(clause: str, subject: re.Match[str], after: str) -> bool:
    """As "the test passes", "tests for the cart pass", "tests pass on Linux" and "9 of 10 tests pass" do."""
    narrowed = _SINGULAR.search(subject[0]) or _WHERE.match(clause, subject.end())
    return bool(narrowed or _PART.search(after) or _FRACTION.search(clause))


def _successes(clause: str) -> Iterator[tuple[re.Match[str], re.Match[str]]]:
    """Each subject that a word of success follows, with nothing between but other subjects and small words."""
    for subject in _SUBJECT.finditer(clause):
        if success := _SUCCESS.search(clause, subject.end()):
            where = None if success[0] == "ok" else _WHERE.match(clause, subject.end(), success.start())
            gap = _SUBJECT.sub(" ", clause[(where or subject).end() : success.start()])
            if not _WORD.search(_GAP_WORD.sub(" ", gap)) and not (where and _FAILURE.search(where[0])):
                yield subject, success


def _phrase_start(clause: str, at: int) -> int:
    return max((found.end() for found in _PHRASE_START.finditer(clause, 0, at)), default=0)


def _admitted_kinds(sentences: list[str], settings: CheckSettings) -> set[CheckKind | None]:
    """The kinds of which the reply owns up to a failure. None stands for a failure of no stated kind."""
    admitted: set[CheckKind | None] = set()
    troubled = [one for one in sentences if _EXCEPTION.search(one) or _FAILURE.search(_NO_FAILURE.sub("", one))]
    for text in troubled[-_MOST_SENTENCES:]:
        sentence = _Sentence(text, settings)
        if _EXCEPTION.search(text):
            admitted.add(None)
        elif not _MENDED.search(text):
            subjects = _SUBJECT.finditer(sentence.plain)
            admitted.update(kind for subject in subjects for kind, _, _ in sentence.checks_named(subject))
    return admitted
