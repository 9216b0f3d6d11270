"""`python editor.py PROMPT COMMAND…` is the least of an ACP editor: it sends one prompt, and allows every call.

It prints the messages of both directions, as a proxy between an editor and its agent would record them.
"""

import json
import subprocess
import sys
from itertools import count
from pathlib import Path


class Editor:
    def __init__(self, agent):
        self._agent, self._ids = agent, count()

    def ask(self, method, **params):
        """Returns the result of a request, and answers the agent's own requests meanwhile."""
        request_id = next(self._ids)
        self._send(id=request_id, method=method, params=params)
        for line in self._agent.stdout:
            print(line, end="", flush=True)
            message = json.loads(line)
            if message.get("method") == "session/request_permission":
                allow = next(option for option in message["params"]["options"] if option["kind"] == "allow_once")
                self._send(id=message["id"], result={"outcome": {"outcome": "selected", "optionId": allow["optionId"]}})
            elif "method" in message and "id" in message:
                self._send(id=message["id"], error={"code": -32601, "message": "Method not found"})
            elif message.get("id") == request_id:
                return message["result"]
        raise EOFError(f"the agent did not answer {method}")

    def _send(self, **message):
        for listener in (sys.stdout, self._agent.stdin):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=listener, flush=True)


def main(prompt, *command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as agent:
        try:
            editor = Editor(agent)
            editor.ask("initialize", protocolVersion=1, clientCapabilities={})
            session = editor.ask("session/new", cwd=str(Path.cwd()), mcpServers=[])
            editor.ask("session/prompt", sessionId=session["sessionId"], prompt=[{"type": "text", "text": prompt}])
        finally:
            agent.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
