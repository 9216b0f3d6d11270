"""The Python client, for people who write their own agent. See docs/integrations.md.

    with Session(agent="ci-bot") as session, session.tool("bash", {"command": "pytest"}) as call:
        done = subprocess.run(["pytest"], capture_output=True)
        call.result(done.stdout, exit_code=done.returncode)

Nothing here raises into the agent, and only `Session.flush` waits.
"""

from followspot.client.session import Call, Session

__all__ = ["Call", "Session"]
