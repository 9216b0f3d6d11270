"""Kilo's database and exports. It is a fork of OpenCode, and keeps its sessions in the same way."""

from collections.abc import Mapping
from pathlib import PurePath

from followspot.adapters import fields
from followspot.adapters.opencode.adapters import OpenCodeExport
from followspot.util.jsontext import JsonObject

_FIRST_VERSION = 7


class KiloExport(OpenCodeExport):
    """Reads Kilo as OpenCode. Only the name of its database, and the version in an export, tell the two apart."""

    name = "kilo"
    title = "Kilo export or database"
    patterns = ("kilo*.db",)
    hook = None
    resume = ("kilo", "--session")
    resembles = OpenCodeExport.name

    @classmethod
    def recognises(cls, record: JsonObject) -> bool:
        major = fields.words(fields.mapping(record.get("info")).get("version")).partition(".")[0]
        return super().recognises(record) and fields.count(major) >= _FIRST_VERSION

    @classmethod
    def folders(cls, home: PurePath, environ: Mapping[str, str]) -> list[PurePath]:
        data = PurePath(environ.get("XDG_DATA_HOME") or home / ".local" / "share") / "kilo"
        return [data / (environ.get("KILO_DB") or "kilo*.db")]
