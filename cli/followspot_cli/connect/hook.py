"""Installed by `followspot connect`. Reports permission prompts and session ends, and asks the gate about a stop.

It never fails, except in a trial by `followspot doctor`, and an agent never waits for it longer than SECONDS.
"""

import json
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

SECONDS = {"report": 2, "gate": 5}
REPORTED = ("hook_event_name", "session_id", "agent_id", "tool_use_id")
LAST_REPLY = {"Stop": "last_assistant_message", "AfterAgent": "prompt_response"}
"""The events at which an agent is about to stop, each with the field that holds its reply."""
COPILOT_MESSAGES = (b'{"type":"assistant.message"', b'{"type":"user.message"')
TAIL_BYTES = 1 << 20
LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


def post(folder: Path, route: str, body: dict[str, Any]) -> Any:
    saved = [(folder / name).read_bytes() for name in ("address", "ingest-token")]
    address, token = (one.decode(json.detect_encoding(one)).strip() for one in saved)
    request = Request(f"{address}/api/v1/{route}", json.dumps(body).encode(), {"Content-Type": "application/json"})
    request.add_unredirected_header("Authorization", f"Bearer {token}")
    with build_opener(ProxyHandler({} if request.host.startswith(LOOPBACK) else None)).open(request) as answer:
        return json.load(answer)


def report(payload: dict[str, Any], folder: Path) -> str | None:
    """Returns why the server refused a trial."""
    if payload["hook_event_name"] == "SessionEnd" and not Path(payload["transcript_path"]).exists():
        return None  # nothing was said, so there is no session to end
    try:
        post(folder, "hooks/claude-code", {name: payload.get(name) for name in REPORTED})
    except HTTPError as refusal:
        if payload["hook_event_name"] == "Trial":
            return f"{refusal.url.partition('/api/')[0]} answered {refusal.code} {refusal.reason}"
    return None


def gate(payload: dict[str, Any], folder: Path) -> str | None:
    """Returns why the agent should go on. One that a hook has sent back already may stop."""
    if payload.get("stop_hook_active"):
        return None
    if "sessionId" in payload:
        stop = {"session_id": payload["sessionId"], "reply": last_reply_of_copilot(Path(payload["transcriptPath"]))}
    else:
        stop = {"session_id": payload["session_id"], "reply": payload[LAST_REPLY[payload["hook_event_name"]]]}
    reason: str | None = post(folder, "gate", stop)["reason"]
    return reason


def last_reply_of_copilot(transcript: Path) -> Any:
    """Waits for Copilot's reply to end its transcript, and returns it. Its hook is not given the reply."""
    while True:
        with transcript.open("rb") as file:
            file.seek(max(transcript.stat().st_size - TAIL_BYTES, 0))
            lines = file.read().split(b"\n")[:-1]
        messages = (line for line in reversed(lines) if line.startswith(COPILOT_MESSAGES))
        last = json.loads(next(messages))
        if last["type"] == "assistant.message" and not last["data"].get("toolRequests"):
            return last["data"]["content"]
        time.sleep(0.05)


def main(folder: str, job: str = "report") -> None:
    given, reasons = sys.stdin.buffer.read(), []

    def run() -> None:
        with suppress(Exception):
            reasons.append((gate if job == "gate" else report)(json.loads(given), Path(folder)))

    running = threading.Thread(target=run, daemon=True)
    running.start()
    running.join(SECONDS[job])
    reason = reasons[0] if reasons else None
    if job == "gate":
        print(json.dumps({"decision": "block", "reason": reason} if reason else {}))
    else:
        sys.exit(reason)


if __name__ == "__main__":
    main(*sys.argv[1:])
