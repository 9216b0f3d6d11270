"""Claude Code's tokens, reply by reply."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from followspot.adapters import fields
from followspot.adapters.usage import api_usage, stated_cost
from followspot.events import Usage
from followspot.util.jsontext import JsonObject, objects_in


class Charge(Struct, frozen=True):
    """The tokens of one request to a model."""

    id: str | None
    model: str | None
    usage: Usage
    is_aside: bool = False
    """It was made within a reply, as to an advisor."""


class Replies:
    """Remembers each reply's counts, since every block of a reply repeats them, and so does a replay."""

    def __init__(self) -> None:
        self._highest: dict[str | None, Usage] = {}
        self._last: tuple[str | None, JsonObject] = None, {}

    def charges(self, reply_id: str | None, model: str | None, counts: JsonObject) -> Iterator[Charge]:
        """Yields those of a reply's charges that are new or have risen."""
        if (reply_id, counts) == self._last:
            return
        self._last = reply_id, counts
        for charge in _charges_in(reply_id, model, counts):
            known = self._highest.get(charge.id)
            if known != charge.usage:
                highest = self._highest[charge.id] = known.highest(charge.usage) if known else charge.usage
                if highest != known:
                    yield replace(charge, usage=highest)


def cost_of_run(result: JsonObject) -> float | None:
    """Returns the cost that a stream's `result` states, unless it includes subagents, side models or earlier runs."""
    by_model = fields.mapping(fields.first_given(result, "model_usage_since_last_result", "modelUsage"))
    match [*by_model.values()]:
        case [dict(only)] if only.get("outputTokens") == fields.mapping(result.get("usage")).get("output_tokens"):
            return stated_cost(only.get("costUSD"))
    return None


def _charges_in(reply_id: str | None, model: str | None, counts: JsonObject) -> Iterator[Charge]:
    """The reply's own counts sum up its iterations of type `message`, and leave out the others."""
    for number, step in enumerate(objects_in(counts.get("iterations"))):
        if step.get("type") in ("advisor_message", "compaction") and (usage := api_usage(step)):
            yield Charge(reply_id and f"{reply_id}:{number}", fields.text(step.get("model")) or model, usage, True)
    if usage := api_usage(counts):
        yield Charge(reply_id, model, usage)
