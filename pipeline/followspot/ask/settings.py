"""The `[ask]` table of the settings."""

from typing import Annotated

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=1)]


class AskSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    steps: Count = 8
    """Requests to the model for one question."""
    tokens: Count = 200_000
    """For one question, over all its requests."""
    seconds: Annotated[float, Meta(gt=0, le=3600)] = 180
    daily_usd: Annotated[float, Meta(ge=0, le=1e9)] = 5
    daily_tokens: Count = 5_000_000
    """This one also bounds a model that has no price."""
    viewers: bool = False
    """The view token may ask."""
