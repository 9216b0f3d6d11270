"""A field that has several names, of which a writer may give the unused ones as null."""

from typing import Any

from followspot.jsontext import JsonObject


def first_given(record: JsonObject, *names: str) -> Any:
    for name in names:
        if (value := record.get(name)) is not None:
            return value
    return None
