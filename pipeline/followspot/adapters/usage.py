"""Token counts that are reported again and again as they rise."""

from typing import Any

from followspot.adapters import fields
from followspot.events import Event, Message, Usage


def split_usage(prompt: Any, cached: Any, output: Any) -> Usage | None:
    """From a count of the prompt that includes its cached part. None where nothing was counted."""
    cached_count = fields.count(cached)
    return _usage(max(fields.count(prompt) - cached_count, 0), cached_count, fields.count(output))


def codex_usage(counts: Any) -> Usage | None:
    counts = fields.mapping(counts)
    return split_usage(counts.get("input_tokens"), counts.get("cached_input_tokens"), counts.get("output_tokens"))


def api_usage(counts: Any) -> Usage | None:
    """The `usage` of an OpenAI chat completion or response, or of an Anthropic message."""
    counts = fields.mapping(counts)
    if "prompt_tokens" in counts:
        cached = fields.mapping(counts.get("prompt_tokens_details")).get("cached_tokens")
        return split_usage(counts["prompt_tokens"], cached, counts.get("completion_tokens"))
    if "input_tokens_details" in counts and (details := fields.mapping(counts["input_tokens_details"])):
        return split_usage(counts.get("input_tokens"), details.get("cached_tokens"), counts.get("output_tokens"))
    fresh = fields.count(counts.get("input_tokens")) + fields.count(counts.get("cache_creation_input_tokens"))
    cached, output = fields.count(counts.get("cache_read_input_tokens")), fields.count(counts.get("output_tokens"))
    return _usage(fields.count(fresh), cached, output)  # a sum can pass the limit that its parts keep


def _usage(fresh: int, cached: int, output: int) -> Usage | None:
    return Usage(fresh, cached, output) if fresh or cached or output else None


def with_totals_merged(events: list[Event]) -> list[Event]:
    """The fold takes nothing from a repeated message but its higher token counts, so those go with the first."""
    firsts: dict[tuple[str, str | None], Message] = {}
    merged = []
    for event in events:
        if isinstance(event, Message) and event.usage:
            first = firsts.setdefault((event.session_id, event.id), event)
            if first is not event:
                first.usage = event.usage.highest(first.usage or event.usage)
                continue
        merged.append(event)
    return merged
