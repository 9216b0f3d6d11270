"""The part of the settings that the fold goes by."""

from msgspec import Struct

from followspot.fold.alerting.rules import NotifyOn, Rules
from followspot.fold.runs import CheckSettings
from followspot.pricing import Rates


class FoldSettings(Struct, frozen=True, kw_only=True):
    rules: Rules = Rules()
    notify_on: NotifyOn = "red"
    checks: CheckSettings = CheckSettings()
    prices: dict[str, Rates] = {}


DEFAULT_SETTINGS = FoldSettings()
