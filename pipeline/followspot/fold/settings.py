"""The part of the settings that the fold goes by."""

from msgspec import Struct

from followspot.fold.alerting.rules import Rules
from followspot.pricing import Rates


class FoldSettings(Struct, frozen=True, kw_only=True):
    rules: Rules = Rules()
    prices: dict[str, Rates] = {}


DEFAULT_SETTINGS = FoldSettings()
