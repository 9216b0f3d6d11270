"""Questions to the developer, each matched with its answer where the result lets us."""

import re
from typing import Any

from msgspec import Struct

from followspot.tools import arguments as spelt
from followspot.tools.status import readable
from followspot.util.jsontext import JsonObject, as_object, objects_in


class Option(Struct):
    """One of the answers that a question offers."""

    label: str
    description: str | None
    chosen: bool


class Question(Struct):
    """A question, with its answer if one was found."""

    text: str
    options: list[Option]
    answer: str | None


def questions_of(arguments: JsonObject, output: Any) -> list[Question]:
    questions = []
    asked = spelt.questions(arguments)
    for number, question in enumerate(asked):
        answer = _answer_to(question, number, output)
        picks = f", {readable(output).strip() if answer is None and len(asked) == 1 else answer}, "
        options = [Option(label, hint, f", {label}, " in picks) for label, hint in _options(question.get("options"))]
        questions.append(Question(question["question"], options, answer))
    return questions


def _options(options: Any) -> list[tuple[str, str | None]]:
    stated = [{"label": one} if isinstance(one, str) else one for one in options] if isinstance(options, list) else []
    return [
        (label, spelt.text(option, ("description",)))
        for option in objects_in(stated)
        if (label := spelt.text(option, ("label", "text", "value")))
    ]


def _answer_to(question: JsonObject, number: int, output: Any) -> str | None:
    """Finds the answer in a list, in a table keyed by the question, or in the text `"question"="answer"`."""
    answers = as_object(output).get("answers")
    if isinstance(answers, list):
        return _words(answers[number]) if number < len(answers) else None
    if isinstance(answers, dict):
        keys = (question["question"], spelt.text(question, ("id",)), str(number))
        return next((_words(answers[key]) for key in keys if key in answers), None)
    _, found, rest = readable(output).partition(f'"{question["question"]}"="')
    return re.split(r'"(?:, "|\. | user notes:| selected |\.?$)', rest, maxsplit=1)[0] if found else None


def _words(answer: Any) -> str | None:
    if isinstance(answer, dict):
        answer = answer.get("answers")
    if isinstance(answer, list):
        return ", ".join(map(str, answer))
    return answer if isinstance(answer, str) else None
