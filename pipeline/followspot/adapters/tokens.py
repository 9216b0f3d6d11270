"""Token counts, under the names that the models' APIs give them."""

from typing import Any

from followspot.adapters import fields
from followspot.events import Usage


def split_usage(prompt: Any, cached: Any, output: Any) -> Usage | None:
    """From a count of the prompt that includes its cached part. None where nothing was counted."""
    cached_count = fields.count(cached)
    usage = Usage(max(fields.count(prompt) - cached_count, 0), cached_count, fields.count(output))
    return None if usage == Usage() else usage


def codex_usage(counts: Any) -> Usage | None:
    counts = fields.mapping(counts)
    return split_usage(counts.get("input_tokens"), counts.get("cached_input_tokens"), counts.get("output_tokens"))


def api_usage(counts: Any) -> Usage | None:
    """The `usage` of an OpenAI chat completion or response, or of an Anthropic message."""
    counts = fields.mapping(counts)
    if "prompt_tokens" in counts:
        cached = fields.mapping(counts.get("prompt_tokens_details")).get("cached_tokens")
        return split_usage(counts["prompt_tokens"], cached, counts.get("completion_tokens"))
    if details := fields.mapping(counts.get("input_tokens_details")):
        return split_usage(counts.get("input_tokens"), details.get("cached_tokens"), counts.get("output_tokens"))
    parts = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    prompt = sum(fields.count(counts.get(part)) for part in parts)
    return split_usage(prompt, counts.get("cache_read_input_tokens"), counts.get("output_tokens"))
