"""The `followspot` command. A subcommand's module is imported only when it is run."""

import difflib
import sys
from importlib import import_module

import click

from followspot import __version__
from followspot.errors import FollowspotError
from followspot.util.gc_tuning import tune_gc
from followspot_cli.terminal import discard_output, remark

_COMMANDS = {
    "serve": "Follow this machine's agents, and serve the page (the default).",
    "demo": "Serve a throwaway store while scripted agents work.",
    "report": "Print the verdicts of recordings, gate CI or write a document, with no server.",
    "send": "Send recordings, a stream or a machine's agents to a server.",
    "status": "Print a session's verdict and its evidence.",
    "tail": "Follow a session in the terminal.",
    "sessions": "List sessions, live and archived.",
    "search": "Find a phrase in the commands, output and messages of all sessions.",
    "usage": "Add up what the sessions cost, and how their turns ended.",
    "ask": "Put a question about the sessions to a model.",
    "mcp": "Offer the sessions to your own agent as MCP tools.",
    "connect": "Let an agent report prompts and session ends, or give it the gate.",
    "alerts": "Preview the rules on recordings, or send a trial notice.",
    "token": "Print or replace a token.",
    "doctor": "Say what works, what does not, and what to do about it.",
    "worker": "The half of serve that folds events and sends alerts.",
    "gateway": "The half of serve that takes events and serves viewers.",
}
_OWN_FLAGS = ("--help", "-h", "--version")
_FAILED = 2
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in _COMMANDS:
            hint = "".join(f"; did you mean {near}?" for near in difflib.get_close_matches(cmd_name, _COMMANDS, 1))
            ctx.fail(f"there is no command {cmd_name!r}{hint}")
        command: click.Command = import_module(f"followspot_cli.commands.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, message="followspot %(version)s")
def followspot() -> None:
    """See what a coding agent really does, as it does it.

    With no command, it runs `serve`. Each command has its own --help.
    """


def main() -> None:
    tune_gc()
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in _OWN_FLAGS):
        arguments.insert(0, "serve")
    sys.exit(_run(arguments))


def _run(arguments: list[str]) -> int:
    try:
        return int(followspot.main(arguments, prog_name="followspot", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return _FAILED
    except click.UsageError as error:
        return _fail(f"{error.format_message()} (see {error.ctx.command_path if error.ctx else 'followspot'} --help)")
    except (FollowspotError, click.ClickException) as error:
        return _fail(str(error))
    except (click.Abort, KeyboardInterrupt):
        return _INTERRUPTED
    except BrokenPipeError:
        discard_output()
        return 0
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> int:
    one_line = " ".join(line.strip() for line in message.splitlines())
    remark(f"followspot: {one_line}")
    return _FAILED
