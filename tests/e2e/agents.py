"""How each agent is set up and started, and what its tools are called."""

import json

from tests.e2e.script import URL, Call, Reply
from tests.support.programs import program

PACKAGES = (
    "@anthropic-ai/claude-code@2.1.358",
    "opencode-ai@1.19.5",
    "@openai/codex@0.177.3",
    "@google/gemini-cli@0.72.0",
)
KEY = "a-made-up-key"


class Agent:
    stream_counts_subagents = False

    def __init__(self, modules, home, project):
        self.modules, self.home, self.project = modules, home, project

    def installed(self, pattern):
        return min(self.modules.glob(pattern))

    def save(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def report_back(self, text):
        """A subagent's last reply."""
        return Reply(text)


class ClaudeCode(Agent):
    name = "claude-code"

    def set_up(self):
        switches = ("AUTOUPDATER", "TELEMETRY", "ERROR_REPORTING")
        return {f"DISABLE_{switch}": "1" for switch in switches} | {
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_TMPDIR": str(self.home / "tmp"),
            "ENABLE_TOOL_SEARCH": "false",
        }

    def fork(self, session_id):
        return ["--resume", session_id, "--fork-session"]

    def resume(self, session_id):
        return ["--resume", session_id]

    def command(self, prompt, going_on):
        claude = self.installed("@anthropic-ai/claude-code-linux-*/claude")
        flags = ["--output-format", "stream-json", "--verbose", "--allowedTools", "Bash,Write,Agent"]
        return [claude, *flags, *going_on, "-p", prompt]

    def run(self, call_id, command):
        return Call(call_id, "Bash", {"command": command})

    def write(self, call_id, path, text):
        return Call(call_id, "Write", {"file_path": str(path), "content": text})

    def delegate(self, call_id, prompt):
        task = {"description": "Check", "prompt": prompt, "subagent_type": "general-purpose"}
        return [Call(call_id, "Agent", task | {"run_in_background": False})]


class OpenCode(Agent):
    name = "opencode"

    def set_up(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/v1", "apiKey": KEY},
            "models": {"demo": {"tool_call": True}},
        }
        settings = {"provider": {"scripted": provider}, "model": "scripted/demo", "permission": {"*": "allow"}}
        quiet = {"autoupdate": False, "share": "disabled", "lsp": False, "formatter": False}
        self.save(".config/opencode/opencode.json", settings | quiet)
        switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE")
        return {f"OPENCODE_DISABLE_{switch}": "1" for switch in switches}

    def fork(self, session_id):
        return ["-s", session_id, "--fork"]

    def resume(self, session_id):
        return ["-s", session_id]

    def command(self, prompt, going_on):
        opencode = self.installed("opencode-linux-*/bin/opencode")
        return [opencode, "run", "--format", "json", *going_on, prompt]

    def run(self, call_id, command):
        return Call(call_id, "bash", {"command": command, "description": "Run it"})

    def write(self, call_id, path, text):
        return Call(call_id, "write", {"filePath": str(path), "content": text})

    def delegate(self, call_id, prompt):
        return [Call(call_id, "task", {"description": "Check", "prompt": prompt, "subagent_type": "general"})]


class Codex(Agent):
    """With a model that calls its tools directly."""

    name = "codex"
    model = 'model = "gpt-5.5"'

    def set_up(self):
        self.save(
            ".codex/config.toml",
            f"""{self.model}
            model_provider = "scripted"
            approval_policy = "never"
            sandbox_mode = "danger-full-access"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            projects."{self.project}".trust_level = "trusted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{URL}/v1"
            wire_api = "responses"
            env_key = "SCRIPTED_KEY"
            """,
        )
        return {"SCRIPTED_KEY": KEY}

    def fork(self, session_id):
        return ["fork", session_id]

    def resume(self, session_id):
        return ["resume", session_id]

    def command(self, prompt, going_on):
        codex = self.installed("@openai/codex-linux-*/vendor/*/bin/codex")
        return [codex, "exec", "--json", *going_on, prompt]

    def run(self, call_id, command):
        return self._use(call_id, "exec_command", {"cmd": command, "yield_time_ms": 30_000})

    def write(self, call_id, path, text):
        added = "".join(f"+{line}\n" for line in text.splitlines())
        return self._use(call_id, "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch")

    def delegate(self, call_id, prompt):
        # This model's `wait_agent` needs the child's id, which a script cannot know.
        wait = self.run(f"{call_id}_wait", "./wait-for checked")
        return [Call(call_id, "spawn_agent", {"message": prompt, "fork_context": True}, "multi_agent_v1"), wait]

    def _use(self, call_id, tool, arguments):
        return Call(call_id, tool, arguments)


class CodexCodeMode(Codex):
    """With the default model, which calls its tools from scripts."""

    model = ""

    def delegate(self, call_id, prompt):
        task = {"task_name": "check", "message": prompt, "fork_turns": "all"}
        wait = Call(f"{call_id}_wait", "wait_agent", {"timeout_ms": 60_000}, "collaboration")
        return [Call(call_id, "spawn_agent", task, "collaboration"), wait]

    def _use(self, call_id, tool, arguments):
        return Call(call_id, "exec", f"await tools.{tool}({json.dumps(arguments)}); text('fine');")


class GeminiCli(Agent):
    name = "gemini-cli"
    stream_counts_subagents = True

    def set_up(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        self.save(".gemini/settings.json", settings)
        self.save(".gemini/trustedFolders.json", {str(self.project): "TRUST_FOLDER"})
        return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": URL}

    def resume(self, session_id):
        return ["--resume", session_id]

    def command(self, prompt, going_on):
        gemini = [program("node"), self.installed("@google/gemini-cli/bundle/gemini.js")]
        flags = ["-m", "gemini-2.5-pro", "--yolo", "-o", "stream-json"]
        return [*gemini, *flags, *going_on, "-p", prompt]

    def run(self, call_id, command):
        return Call(call_id, "run_shell_command", {"command": command})

    def write(self, call_id, path, text):
        return Call(call_id, "write_file", {"file_path": str(path), "content": text})

    def delegate(self, call_id, prompt):
        return [Call(call_id, "invoke_agent", {"agent_name": "generalist", "prompt": prompt})]

    def report_back(self, text):
        return Reply(calls=[Call("call_done", "complete_task", {"result": {"response": text}})])


ALL = (ClaudeCode, OpenCode, Codex, CodexCodeMode, GeminiCli)
