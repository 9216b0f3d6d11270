"""The list of adapters. A new format is one more name here."""

from collections.abc import Set
from fnmatch import fnmatch

from followspot.adapters.acp.adapter import Acp
from followspot.adapters.base import Adapter
from followspot.adapters.claude_code.adapters import ClaudeStream, ClaudeTranscript
from followspot.adapters.cline.adapter import Cline
from followspot.adapters.codex.exec_stream import CodexExec
from followspot.adapters.codex.rollout import CodexRollout
from followspot.adapters.copilot.adapter import Copilot
from followspot.adapters.database import Schema
from followspot.adapters.gemini.chat import GeminiChat
from followspot.adapters.gemini.stream import GeminiStream
from followspot.adapters.generic.atif import Atif
from followspot.adapters.generic.message_list import MessageList
from followspot.adapters.kilo.adapter import KiloExport
from followspot.adapters.native import Native
from followspot.adapters.opencode.adapters import OpenCodeExport, OpenCodeStream
from followspot.adapters.pi.adapter import Pi
from followspot.adapters.qwen.chat import QwenChat
from followspot.adapters.qwen.stream import QwenStream
from followspot.util.jsontext import JsonObject

_LISTED: tuple[type[Adapter], ...] = (
    Acp,
    Atif,
    ClaudeStream,
    ClaudeTranscript,
    Cline,
    CodexExec,
    CodexRollout,
    Copilot,
    GeminiChat,
    GeminiStream,
    KiloExport,
    MessageList,
    Native,
    OpenCodeExport,
    OpenCodeStream,
    Pi,
    QwenChat,
    QwenStream,
)

ADAPTERS = sorted(_LISTED, key=lambda adapter: (adapter.last_resort, adapter.resembles is None))
"""In the order in which they are asked."""


def adapter_for(record: JsonObject) -> type[Adapter] | None:
    return next((adapter for adapter in ADAPTERS if adapter.recognises(record)), None)


def adapter_for_database(file_name: str, tables: Set[str]) -> tuple[type[Adapter], list[Schema]] | None:
    """Returns the adapter with schemas for these tables, and those schemas. If several have, the name decides."""
    named = [adapter for adapter in ADAPTERS if any(fnmatch(file_name, name) for name in adapter.patterns)]
    for adapter in named + [adapter for adapter in ADAPTERS if adapter.resembles is None]:
        if schemas := [schema for schema in adapter.schemas if tables >= set(schema.tables)]:
            return adapter, schemas
    return None


def no_known_database() -> str:
    return f"not the database of a known agent: {', '.join(sorted({one.name for one in ADAPTERS if one.schemas}))}"


def no_known_format() -> str:
    titles = sorted({adapter.title for adapter in ADAPTERS}, key=str.lower)
    return f"not in a known format. Known formats: {'; '.join(titles)}"
