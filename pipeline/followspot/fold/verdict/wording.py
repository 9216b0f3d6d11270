"""The words in which replies speak of checks, in English and Russian."""

import re

from followspot.rows import CheckKind


def _words(pattern: str) -> re.Pattern[str]:
    """Matches whole words, and none that is part of a path."""
    return re.compile(rf"(?<![\w/.-])(?:{pattern})(?![\w/-]|\.\w)", re.IGNORECASE | re.VERBOSE)


CODE_SPAN = r"\x00\d+\x00"
"""What stands in a sentence for a span of code, with that span's number."""

KINDS: dict[CheckKind, str] = {
    "test": r"""(?:test\ )?suites? | test\ (?:cases|files|functions) | tests? | specs | (?<=\d\ )examples | e2e
        | (?:набор\ )?(?:авто|юнит-)?тест(?:ы|ов|а)?""",
    "build": r"builds? | compilation | сборка | билд | компиляция",
    "lint": r"lint(?:s|ers?|ing)? | format(?:ting|ter) | static\ analysis | линт(?:еры?|инг)?",
    "types": r"""type[\ -]?check(?:s|ing|er)? | types | typescript(?:\ compilation)?
        | проверка\ типов | типы | типизация | тайпчек""",
}
TOOLS: dict[str, CheckKind] = {
    **dict.fromkeys(("pytest", "vitest", "jest", "rspec", "phpunit"), "test"),
    **dict.fromkeys(("eslint", "ruff", "biome", "clippy", "gofmt", "vet", "golangci-lint", "prettier"), "lint"),
    **dict.fromkeys(("rubocop", "flake8", "pylint", "shellcheck", "ktlint", "detekt", "swiftlint", "credo"), "lint"),
    **dict.fromkeys(("tsc", "mypy", "pyright", "phpstan"), "types"),
}
"""The tools that replies name without marking them as code."""
SUBJECT = _words(
    "|".join(f"(?P<{kind}>{words})" for kind, words in KINDS.items())
    + rf"| (?:go\ |cargo\ )?(?P<tool>{'|'.join(TOOLS)}) | (?P<command>{CODE_SPAN})"
    + r"| (?P<any>checks? | (?:quality\ )?gates | validations? | everything | проверки)"
)
UNMARKED_COMMAND = re.compile(
    r"\b(?:cargo|go|p?npm|yarn|bun|mvn|gradle|dotnet|swift|mix|dart|flutter)(?: run)? (?:test|build|analyze)(?![\w:-])"
    r"(?= (?:pass|succe|is |now |still ))"
)
"""A command that a reply does not mark as code."""
SLASHED = re.compile(
    r"\b(build|vet|tests?|lint|fmt|type\w+)/(?=(?:build|vet|tests?|lint|fmt|type\w+)\b)", re.IGNORECASE
)
"""Subjects that are joined as in "build/test", which is no path."""

_AFTER_PASS = r"""\w+ly | now | again | still | too | fine | ok | green | clean | here | alone | together | unchanged
    | unmodified | all | both | and | or | but | so | plus | with | without | in | on | of | for | under | after
    | before | at | across | against | via | using | including | except | apart | aside | other | just | even
    | as\ (?:expected|well) | when | if | once | because | since | while | though | which | end-to-end | today
    | during | tests | checks | vet | \w*lint"""
"""Words that may follow "pass". Any other is what is handed over: "the tests pass mock objects"."""
SUCCESS = _words(
    rf"""pass(?:es|ed|ing)?(?!\ (?!(?:{_AFTER_PASS})\b)[a-z\x00]) | green | clean(?:ly)? | ok | no\ longer\ fails?
    | (?<=build\ )works | (?<=types\ )check\ out | (?<=is\ )happy
    | succe(?:eds?|eded|ss(?:ful(?:ly)?)?) | (?:no|0|zero)\ (?:issues|errors|failures|findings|offen[cs]es)
    | проход[ия]т | прош(?:[её]л|л[аио]) | пройден[аы]? | зел[её]н(?:ы[ей]?|ая) | успешн[аоы]?
    | чист(?:[аоы]|ы[ей]|ая)? | без\ (?:ошибок|замечаний) | в\ порядке | сходятся
    | не\ (?:пада[ею]т|руга[ею]тся)"""
)
SUCCESS_FIRST = _words(
    r"""(?:verified|validated|passed|passing|passes)(?::|\ (?:with|via|using|by\ running)\b) | verified
    | pass(?:es|ed|ing)(?=\ all\b) | проверено(?::|\ через) | проходят | прошли | пройдены"""
)
"""Words of success that the subjects follow."""
BETWEEN = _words(
    r"""is | are | all | both | now | still | also | again | and | or | have | has | been | remains? | stays? | runs?
    | (?:re-)?ran | already | verified | updated | added | which | results? | status | suite | continues?\ to | comes?
    | came | back | completely | fully | full | compiles? | completed? | reports? | checks? | with | [\d,/+&]+ | [-→=]
    | they | finds? | found | shows? | \d+\ (?:of|из)\ \d+ | и | они | теперь | вс[её] | снова | тоже | по-прежнему
    | больше | выполня[ею]тся | выполнен[аы]? | отработал[аи]? | заверш(?:ил[аи]сь|ен[аы]?)"""
)
"""What may stand between a subject and its word of success."""
WHOLE_CLAIMS: dict[CheckKind | None, re.Pattern[str]] = {
    "test": _words(
        r"""^(?:there\ are\ )?(?:no|0|zero)\ (?:failing\ tests|test\ failures|tests\ fail)$ | ^\d+/\d+\ pass(?:ing|ed)$
        | ^(?:падающих|упавших)\ тестов\ нет$"""
    ),
    "build": _words(
        r"""(?:compiles|builds)(?:\ and\ \w+)?\ (?:clean(?:ly)?|fine|successfully|without\ errors)
        | (?:no|0|zero)\ compil(?:e|er|ation)\ errors | ошибок\ (?:компиляции|сборки)\ нет
        | (?<!what\ )(?<!which\ )(?:everything|code|it|project)\ (?:now\ |still\ )?(?:compiles|builds)$
        | (?:compiled|built)\ (?:cleanly|successfully) | собира[ею]тся | компилиру[ею]тся"""
    ),
    "lint": _words(
        r"""(?:no|0|zero)\ (?:lint(?:er|ing)?|clippy)\ (?:issues|errors|warnings) | linted\ (?:successfully|cleanly)
        | (?:замечаний|ошибок)\ линтера\ нет"""
    ),
    "types": _words(
        r"(?:no|0|zero)\ (?:type|typescript)\ errors | (?:it|code|everything)\ type-?checks | ошибок\ типов\ нет"
    ),
    None: _words(r"^(?:all|вс[её])\ (?:green|clean|pass(?:ing|ed)?|зел[её]ное|проходит)$ | ^passing$"),
}
"""Phrases that make a claim with no subject and no separate word of success."""
_FAULT = "(?:issue|error|fail|find|lint|type|test|offen|clippy|longer)"
# Each choice begins with a literal, so that `re` skips ahead to those letters.
HINT = re.compile(
    rf"pass|green|clean|succe|ok\b(?<!\wok)|no {_FAULT}|0 {_FAULT}|zero {_FAULT}|compil|buil[dt]|happy|check out"
    r"|type-?checks|✅|✓|✔|verified|validated|прох|прош|пройд|зел|успеш|чист|без |собира|компил|ошибок|проверено"
    r"|пада|упавш|ругае|в порядке|сходятся|замечаний"
)
"""Every claim has one of these, in lower case. It spares most sentences the slower patterns."""

HEDGE = _words(
    r"""should | would | will | might | may | could | can | must | if | once | how | until | unless | whether
    | when(?:ever)? | hope(?:fully)? | expects? | likely | probably | presumably | let\ me | let's | \w+'ll | \w+'d
    | needs? | going\ to | (?:to|please)\ (?:make|get|ensure|verify|confirm|check|see|keep) | mak(?:es?|ing) | ensures?
    | verify(?!:) | confirm | requires? | previously(?!\ fail) | earlier | originally | used\ to | said | says
    | before\ (?:my|the|this|these) | claim(?:s|ed)? | goal | acceptance: | next\ steps? | criteri(?:a|on)
    | definition\ of\ done | expected(?:\ \w+)?(?=:) | at\ (?:first|the\ start) | initially
    | думаю | кажется | цель | ожида\w+ | сначала | изначально
    | todo | assum\w+ | even\ though | despite | keeping | only\ because
    | должн[аоы]? | должен | буд[еу]т | если | когда | чтобы | надеюсь | возможно | вероятно | наверное | нужно | надо
    | скорее\ всего | убеди\w+ | проверю | проверьте | раньше | бы | ли"""
)
"""Makes what follows a hope, a plan, a condition, hearsay or history."""
PLAN_HEADING = _words(
    r"""^(?:plan | next\ steps? | to-?do | goals? | \w+\ criteria | definition\ of\ done | expected(?:\ \w+)?
    | план | цел[ьи] | критерии\ \w+ | дальше):?$
    | (?:(?:check|verify|confirm)\ that | (?:ensure|make\ sure)(?:\ that)? | убедитесь,\ что | проверьте,\ что):$"""
)
"""A line after which a list holds things to do, not facts."""
DENIAL = _words(
    r"not | never | cannot | \w+n[’']t | no\ longer | none | some | neither | no\ tests?(?!\ fail) | не | ни"
)

TOTAL = _words(r"all | every | full | whole | entire | everything | (\d+)/\1 | вс[её] | весь")
NOT_NARROWING = _words(
    r"""all | every | the | full | whole | entire | complete | and | now | but | so | that | also | done | with | ok
    | [\d,/]+ | project | test | i | i've\ run | (?:re-?)?ran | confirmed | verified
    | вс[её] | весь | теперь | и | готово | запустила? | прогнала?"""
)
"""Any other word before a subject, such as "new" or "unit", makes it speak of a part."""
SINGULAR = _words(r"^(?:test|тест)$")
PLACE = _words(
    r"for | in(?!\ \d) | on | of | under | locally | individually | isolation | alone | для | в | на | локально | не"
)
"""After a word of success, these narrow it."""
CIRCUMSTANCE = _words(r"^(?:on | in | under | without | with(?!\ (?:th\w+\ )?(?:change|fix)) | after\ you | на | без)")
"""Opens a clause that holds only somewhere else, such as "on main, all tests pass"."""
PLACE_PHRASE = re.compile(
    r"\s*(?:for|in|of|on|under|для|в(?! порядке)|на)(?:\s+(?!(?:and|that|to|not|не)\b)[^\s,:|—–]++){1,3}"
)
FRACTION = re.compile(r"\b(\d+) ?(?:/|of|out of|из) ?(?!\1\b)\d+\b")

FAILURE = _words(
    r"""fail(?:s|ed|ing|ures?)? | broken | red | flaky | flakes? | abort(?:s|ed)? | crash(?:es|ed)? | timed?\ out
    | errors? | warnings? | issues | (?:\w+n[’']t|not)\ (?:\w+\ )?(?:pass|complete|run|compile|build)\w*
    | пада\w+ | упа[лв]\w* | ошиб\w+ | сломан\w* | красн\w+ | не\ прох\w+ | не\ прош\w+"""
)
NO_FAILURE = _words(
    r"""(?:no|0|zero|without|без|нет)\ (?:\w+\ ){0,2}?(?:fail|error|warning|issue|ошиб|паден)\w*
    | не\ пада\w+ | (?:пада|упав|ошиб)\w+\ \w+\ нет"""
)
VAGUE_FAILURE = _words(r"errors? | warnings? | issues | ошиб\w+")
"""Words of failure that may as well describe what a test checks."""
COUNTED_FAILURES = _words(
    r"(?:[1-9]\d*|one|two|three|few|some|several)\ (?:\w+\ )?(?:fail\w*|red) | (?:один|два|три)\ пада\w+"
)
MENDED = _words(
    r"fix(?:ed|es|ing)? | resolved | was | were | previously | now\ pass\w* | исправ\w+ | почин\w+ | был\w?"
)
EXCEPTION = _words(
    r"""pre-?existing | unrelated | except | apart\ from | aside\ from | other\ than | all\ but | remaining
    | (?:one|only|sole)\ exception | exception\ of
    | not\ (?:related|caused|introduced) | known\ (?:issue|failure)s? | still\ fail\w* | (?:as|is|are)\ expected
    | could\ ?n[o’']t | unable\ to | не\ удалось | кроме | за\ исключением
    | не\ связан\w* | (?:вс[её]\ )?ещё\ пада\w+"""
)
"""Owns up to a failure, of whatever kind."""
