"""How each agent is set up and started, and what its tools are called."""

import json
import platform

from tests.e2e.script import CACHE_WRITE, URL, Call, Reply

_CPU = "arm64" if platform.machine() == "aarch64" else "x64"
NODE = f"node-linux-{_CPU}@22.24.0"
"""Pi and Qwen Code need a newer Node.js than many systems have."""
PACKAGES = {
    "@anthropic-ai/claude-code": "2.1.358",
    "opencode-ai": "1.19.5",
    f"@opencode/cli-linux-{_CPU}": "2.2.5",
    "@openai/codex": "0.177.3",
    "@google/gemini-cli": "0.72.0",
    "@github/copilot": "1.0.102",
    "@earendil-works/pi-coding-agent": "1.11.0",
    "@qwen-code/qwen-code": "0.24.4",
    "cline": "3.0.76",
    f"@kilocode/cli-linux-{_CPU}": "7.7.9",
}
KEY = "a-made-up-key"


class Agent:
    """The attributes say what its files and its output can show."""

    has_stream = True
    stream_has_own_tokens = True
    links_subagents = True
    records_its_failure = True
    cache_write = 0
    state_at_rest = "idle"
    resume = delegate = None

    def __init__(self, modules, home, project):
        self.modules, self.home, self.project = modules, home, project

    def installed(self, pattern):
        return min(self.modules.glob(pattern))

    def script(self, path):
        return [self.installed("node-linux-*/bin/node"), self.installed(path)]

    def save(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def report_back(self, text):
        """A subagent's last reply."""
        return Reply(text)


class ClaudeCode(Agent):
    name = "claude-code"
    cache_write = CACHE_WRITE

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
    program = "opencode-linux-*/bin/opencode"
    plugin_package = "@opencode-ai/plugin"

    def set_up(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/v1", "apiKey": KEY},
            "models": {"demo": {"tool_call": True}},
        }
        settings = {"provider": {"scripted": provider}, "model": "scripted/demo", "permission": {"*": "allow"}}
        quiet = {"autoupdate": False, "share": "disabled", "lsp": False, "formatter": False, "snapshot": False}
        self.save(f".config/{self.name}/{self.name}.json", settings | quiet)
        # Unless this package looks installed, it tries for a minute to fetch it, and loads no plugin.
        needs = {"dependencies": {self.plugin_package: "*"}}
        self.save(f".config/{self.name}/package.json", needs)
        self.save(f".config/{self.name}/package-lock.json", {"packages": {"": needs}})
        (self.home / ".config" / self.name / "node_modules").mkdir()
        switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE")
        return {f"{self.name.upper()}_DISABLE_{switch}": "1" for switch in switches}

    def fork(self, session_id):
        return ["--session", session_id, "--fork"]

    def resume(self, session_id):
        return ["--session", session_id]

    def command(self, prompt, going_on):
        return [self.installed(self.program), "run", "--format", "json", *going_on, prompt]

    def acp(self):
        return [self.installed(self.program), "acp"]

    def run(self, call_id, command):
        return Call(call_id, "bash", {"command": command, "description": "Run it"})

    def write(self, call_id, path, text):
        return Call(call_id, "write", {"filePath": str(path), "content": text})

    def delegate(self, call_id, prompt):
        return [Call(call_id, "task", {"description": "Check", "prompt": prompt, "subagent_type": "general"})]


class OpenCode2(OpenCode):
    """It takes the settings of OpenCode 1."""

    program = "@opencode/cli-linux-*/bin/opencode"
    acp = None

    def command(self, prompt, going_on):
        return [self.installed(self.program), "run", "--standalone", "--auto", "--format", "json", *going_on, prompt]

    def run(self, call_id, command):
        return Call(call_id, "shell", {"command": command})

    def write(self, call_id, path, text):
        return Call(call_id, "write", {"path": str(path), "content": text})

    def delegate(self, call_id, prompt):
        return [Call(call_id, "subagent", {"description": "Check", "prompt": prompt, "agent": "general"})]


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
    records_its_failure = False
    stream_has_own_tokens = False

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
        gemini = self.script("@google/gemini-cli/bundle/gemini.js")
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


class Copilot(Agent):
    name = "copilot"
    stream_has_own_tokens = False
    cache_write = CACHE_WRITE
    state_at_rest = "ended"

    def set_up(self):
        provider = {"TYPE": "anthropic", "BASE_URL": URL, "API_KEY": KEY}
        settings = {"COPILOT_MODEL": "claude-sonnet-4.5", "COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}
        return settings | {f"COPILOT_PROVIDER_{name}": value for name, value in provider.items()}

    def resume(self, session_id):
        return ["--resume", session_id]

    def command(self, prompt, going_on):
        return [self._program(), "--allow-all", "--output-format", "json", *going_on, "-p", prompt]

    def acp(self):
        return [self._program(), "--acp"]

    def run(self, call_id, command):
        return Call(call_id, "bash", {"command": command, "description": "Run it", "initial_wait": 120})

    def write(self, call_id, path, text):
        return Call(call_id, "create", {"path": str(path), "file_text": text})

    def delegate(self, call_id, prompt):
        task = {"name": "check", "description": "Check", "prompt": prompt, "agent_type": "general-purpose"}
        return [Call(call_id, "task", task)]

    def _program(self):
        return self.installed(f"@github/copilot-linux-{_CPU}/copilot")


class Pi(Agent):
    """It has no subagents."""

    name = "pi"
    cache_write = CACHE_WRITE

    def set_up(self):
        provider = {"baseUrl": URL, "api": "anthropic-messages", "apiKey": KEY, "models": [{"id": "demo"}]}
        self.save(".pi/agent/models.json", {"providers": {"scripted": provider}})
        return {"PI_OFFLINE": "1"}

    def fork(self, session_id):
        return ["--fork", session_id]

    def resume(self, session_id):
        return ["--session", session_id]

    def command(self, prompt, going_on):
        pi = self.script("@earendil-works/pi-coding-agent/dist/bundle/cli.js")
        return [*pi, "--provider", "scripted", "--model", "demo", "--mode", "json", *going_on, prompt]

    def run(self, call_id, command):
        return Call(call_id, "bash", {"command": command})

    def write(self, call_id, path, text):
        return Call(call_id, "write", {"path": str(path), "content": text})


class QwenCode(Agent):
    name = "qwen-code"

    def set_up(self):
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "tools": {"shell": {"enableInteractiveShell": False}},  # its pseudo-terminal can lose output
        }
        self.save(".qwen/settings.json", settings)
        return {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{URL}/v1", "OPENAI_MODEL": "demo"}

    def fork(self, session_id):
        return ["--resume", session_id, "--fork-session"]

    def resume(self, session_id):
        return ["--resume", session_id]

    def command(self, prompt, going_on):
        return [*self._program(), "-o", "stream-json", *going_on, "-p", prompt]

    def acp(self):
        return [*self._program(), "--acp"]

    def run(self, call_id, command):
        return Call(call_id, "run_shell_command", {"command": command})

    def write(self, call_id, path, text):
        return Call(call_id, "write_file", {"file_path": str(path), "content": text})

    def delegate(self, call_id, prompt):
        task = {"description": "Check", "prompt": prompt, "subagent_type": "general-purpose"}
        return [Call(call_id, "agent", task | {"run_in_background": False})]

    def _program(self):
        return [*self.script("@qwen-code/qwen-code/cli-entry.js"), "--yolo"]


class Cline(Agent):
    """It resumes a session only in its interactive mode."""

    name = "cline"
    has_stream = links_subagents = False

    def set_up(self):
        provider = {"provider": "openai-compatible", "apiKey": KEY, "model": "demo", "baseUrl": f"{URL}/v1"}
        entry = {"settings": provider, "updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}
        settings = {"version": 1, "lastUsedProvider": "openai-compatible", "providers": {"openai-compatible": entry}}
        self.save(".cline/data/settings/providers.json", settings)
        return {"CLINE_NO_AUTO_UPDATE": "1"}

    def command(self, prompt, going_on):
        return [self.installed("@cline/cli-linux-*/bin/cline"), "--json", "--act", "--auto-approve", "true", prompt]

    def run(self, call_id, command):
        return Call(call_id, "run_commands", {"commands": [command]})

    def write(self, call_id, path, text):
        return Call(call_id, "editor", {"path": str(path), "new_text": text})

    def delegate(self, call_id, prompt):
        return [Call(call_id, "spawn_agent", {"systemPrompt": "You check things.", "task": prompt})]


class Kilo(OpenCode):
    name = "kilo"
    program = "@kilocode/cli-linux-*/bin/kilo"
    plugin_package = "@kilocode/plugin"


ALL = (ClaudeCode, OpenCode, OpenCode2, Codex, CodexCodeMode, GeminiCli, Copilot, Pi, QwenCode, Cline, Kilo)
