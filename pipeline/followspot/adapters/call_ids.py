"""Call ids that are unique in a session, although some model servers use one id again and again."""

from collections.abc import Hashable


class CallIds:
    def __init__(self) -> None:
        self._issued: dict[str, dict[Hashable, str]] = {}
        self._latest: dict[str, str] = {}

    def for_call(self, given: str, fingerprint: Hashable) -> str:
        """The given id, then `id#2` and so on. A call with the fingerprint of an earlier one is its replay."""
        issued = self._issued.setdefault(given, {})
        unique = issued.setdefault(fingerprint, f"{given}#{len(issued) + 1}" if issued else given)
        if len(issued) > 1:
            self._latest[given] = unique
        return unique

    def for_result(self, given: str) -> str:
        """The id of the last call that had this one."""
        return self._latest.get(given, given)
