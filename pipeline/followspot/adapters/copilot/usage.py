"""Copilot's token counts. Older versions give a reply's output alone, and the rest as totals when they exit."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import astuple, replace

from followspot.adapters import fields
from followspot.adapters.usage import split_usage
from followspot.events import NO_USAGE, Usage
from followspot.util.jsontext import JsonObject

_COUNTS = ("inputTokens", "cacheReadTokens", "outputTokens", "cacheWriteTokens")
_MOST_SHARES = 2000


class Tokens:
    """Counts each token of one recording once, whichever record tells of it first."""

    def __init__(self) -> None:
        self._records_requests = False
        self._output = self._output_before_run = 0
        self._prompts: defaultdict[str, Usage] = defaultdict(Usage)
        """The tokens that were sent to each model, as far as they have been counted."""

    def start_run(self) -> None:
        self._records_requests, self._output_before_run = False, self._output

    def of_request(self, counts: object) -> Usage | None:
        self._records_requests = True
        return _usage(counts)

    def of_reply(self, reply: JsonObject) -> Usage | None:
        output = 0 if self._records_requests else fields.count(reply.get("outputTokens"))
        self._output += output
        return Usage(output=output) if output else None

    def left_over(self, metrics: JsonObject) -> Iterator[tuple[str, Usage]]:
        """Yields what the totals add, by model. It is shared among the requests, since a long one has its own price."""
        if self._records_requests:
            return
        totals = {model: _usage(fields.mapping(one).get("usage")) or NO_USAGE for model, one in metrics.items()}
        output = sum(total.output for total in totals.values())
        is_cumulative = output >= self._output  # some versions total the whole session, and some only this run
        uncounted = max(output - self._output + (0 if is_cumulative else self._output_before_run), 0)
        self._output += uncounted
        for model, total in totals.items():
            rest = total.minus(self._prompts[model]) if is_cumulative else total
            rest = replace(rest, output=min(total.output, uncounted))
            uncounted -= rest.output
            self._prompts[model] = self._prompts[model].plus(rest)
            requests = fields.count(fields.mapping(fields.mapping(metrics[model]).get("requests")).get("count"))
            yield from ((model, share) for share in _shares(rest, min(max(requests, 1), _MOST_SHARES)))


def _usage(counts: object) -> Usage | None:
    return split_usage(*map(fields.mapping(counts).get, _COUNTS))


def _shares(total: Usage, parts: int) -> Iterator[Usage]:
    shares = (Usage(*((count + part) // parts for count in astuple(total))) for part in range(parts))
    return (share for share in shares if share != NO_USAGE)
