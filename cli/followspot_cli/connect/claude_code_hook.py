"""Installed by `followspot connect claude-code`. Reports permission prompts and session ends.

It never fails, except in a trial by `followspot doctor`.
"""

import json
import sys
import threading
from contextlib import suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

SECONDS = 2
SENT = ("hook_event_name", "session_id", "agent_id", "tool_use_id")
LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


def report(given: bytes, folder: Path, refusals: list[str]) -> None:
    with suppress(Exception):
        payload = json.loads(given)
        if payload["hook_event_name"] == "SessionEnd" and not Path(payload["transcript_path"]).exists():
            return  # nothing was said, so there is no session to end
        saved = [(folder / name).read_bytes() for name in ("address", "ingest-token")]
        address, token = (one.decode(json.detect_encoding(one)).strip() for one in saved)
        body = json.dumps({name: payload.get(name) for name in SENT}).encode()
        request = Request(f"{address}/api/v1/hooks/claude-code", body, {"Content-Type": "application/json"})
        request.add_unredirected_header("Authorization", f"Bearer {token}")
        try:
            build_opener(ProxyHandler({} if request.host.startswith(LOOPBACK) else None)).open(request).close()
        except HTTPError as refusal:
            if payload["hook_event_name"] == "Trial":
                refusals.append(f"{address} answered {refusal.code} {refusal.reason}")


if __name__ == "__main__":
    refusals: list[str] = []
    reporting = threading.Thread(
        target=report, args=[sys.stdin.buffer.read(), Path(sys.argv[1]), refusals], daemon=True
    )
    reporting.start()
    reporting.join(SECONDS)
    sys.exit(*refusals)
