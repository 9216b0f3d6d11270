"""The Agent Client Protocol, which editors speak to agents.

Version 1 has no field for an exit code. Copilot CLI, Kilo, Qwen Code, `claude-agent-acp` 0.23.1 and `codex-acp`
0.16.0 each state one in their own way, which is read. Gemini CLI states none. Tokens are left out, since agents
count them in different ways, but a stated cost is shown.

The agent's side alone can be read, as from `AGENT --acp | followspot send --tee`. The prompts, the folder and the
editor's own terminals are only in the other direction.
"""
