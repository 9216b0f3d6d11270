"""Token counts that are reported again and again as they rise."""

from followspot.events import Event, Message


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
