"""Token counts, from the shapes in which providers report them."""

from typing import Any

from followspot.adapters import fields
from followspot.events import MOST_DOLLARS, NO_USAGE, Event, Message, Usage


def usage_of(fresh: Any, cached: Any, output: Any, written: Any = 0, written_for_an_hour: Any = 0) -> Usage | None:
    """Returns the usage of counts that do not overlap, or None where nothing was counted.

    `written` is what went into the cache, and `written_for_an_hour` is a part of it.
    """
    write = fields.count(written)
    prompt = fields.count(fields.count(fresh) + write)  # a sum can pass the limit that its parts keep
    long_write = min(fields.count(written_for_an_hour), write)
    usage = Usage(prompt, fields.count(cached), fields.count(output), write, long_write)
    return None if usage == NO_USAGE else usage


def split_usage(prompt: Any, cached: Any, output: Any, written: Any = 0) -> Usage | None:
    """As `usage_of`, from a count of the prompt that includes what was read from the cache and written to it."""
    uncached = max(fields.count(prompt) - fields.count(cached), 0)
    write = min(fields.count(written), uncached)
    return usage_of(uncached - write, cached, output, write)


def codex_usage(counts: Any) -> Usage | None:
    counts = fields.mapping(counts)
    names = ("input_tokens", "cached_input_tokens", "output_tokens", "cache_write_input_tokens")
    return split_usage(*map(counts.get, names))


def api_usage(counts: Any) -> Usage | None:
    """Reads the `usage` of an OpenAI chat completion or response, or of an Anthropic message."""
    counts = fields.mapping(counts)
    if "prompt_tokens" in counts:
        cached = fields.mapping(counts.get("prompt_tokens_details")).get("cached_tokens")
        written = counts.get("cache_creation_input_tokens")  # as LiteLLM passes on Anthropic's
        return split_usage(counts["prompt_tokens"], cached, counts.get("completion_tokens"), written)
    if "input_tokens_details" in counts and (details := fields.mapping(counts["input_tokens_details"])):
        return split_usage(counts.get("input_tokens"), details.get("cached_tokens"), counts.get("output_tokens"))
    return usage_of(
        counts.get("input_tokens"),
        counts.get("cache_read_input_tokens"),
        counts.get("output_tokens"),
        counts.get("cache_creation_input_tokens"),
        fields.mapping(counts.get("cache_creation")).get("ephemeral_1h_input_tokens"),
    )


def stated_cost(dollars: Any) -> float | None:
    """Returns a cost as `Message.cost` takes it. Agents write 0 for a model whose price they do not know."""
    return float(dollars) if type(dollars) in (int, float) and 0 < dollars <= MOST_DOLLARS else None


def with_totals_merged(events: list[Event]) -> list[Event]:
    """Merges the repeats of a message into the first, since the fold takes only their higher counts."""
    firsts: dict[tuple[str, str | None], Message] = {}
    merged = []
    for event in events:
        if isinstance(event, Message) and event.usage:
            first = firsts.setdefault((event.session_id, event.id), event)
            if first is not event:
                first.usage = event.usage.highest(first.usage or event.usage)
                first.cost = max(first.cost or 0, event.cost or 0) or first.cost
                continue
        merged.append(event)
    return merged
