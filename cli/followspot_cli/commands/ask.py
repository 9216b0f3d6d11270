"""`followspot ask`."""

import click
import msgspec

from followspot.addresses import page_path
from followspot.ask.answers import Answer, Citation, Line, Step, Text
from followspot.errors import FollowspotError
from followspot.util.text import inert
from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.remote.address import find_remote, to_option
from followspot_cli.remote.api import Api, lines_of
from followspot_cli.remote.filters import Filters, with_filters
from followspot_cli.terminal import echo, inert_json, remark
from followspot_ui.documents.summary import dollars

_line: msgspec.json.Decoder[Line] = msgspec.json.Decoder(Line)


@click.command("ask")
@click.argument("question", nargs=-1, required=True)
@click.option("--session", metavar="ID", help="Ask about this session and its subagents.")
@with_filters
@click.option("--json", "as_json", is_flag=True, help="Print the steps, the text and the answer as lines of JSON.")
@to_option
@with_settings("data_dir")
def command(
    settings: Settings, question: tuple[str, ...], session: str | None, filters: Filters, as_json: bool, to: str | None
) -> None:
    """Put a question about the sessions to the server's model. Ctrl-C stops it.

    It is about all sessions, unless --session or a filter says otherwise.
    """
    with Api(find_remote(settings, to, "main")) as api:
        scope = {"session": api.named_session(session).id} if session else filters
        with api.stream("ask", scope, {"question": " ".join(question)}) as response:
            for line in map(_line.decode, lines_of(response)):
                if as_json:
                    click.echo(inert_json(msgspec.json.encode(line)))
                else:
                    _show(line, api.remote.url)
                if isinstance(line, Answer):
                    if line.error:
                        raise FollowspotError(line.error)
                    return
    raise FollowspotError("the server broke off before the answer was complete")


def _show(line: Line, url: str) -> None:
    """Prints the answer and its sources to standard output, and the rest to standard error."""
    match line:
        case Text():
            echo("\n".join(map(inert, line.text.split("\n"))), newline=False)
        case Step():
            remark(f"· {line.tool} {msgspec.json.encode(line.arguments).decode()} {line.error or ''}".rstrip())
        case Answer():
            if line.text:
                echo("\n".join(["", *([""] if line.citations else []), *(_source(one, url) for one in line.citations)]))
            tokens = line.usage.input + line.usage.cached + line.usage.output
            remark(f"· {line.model}, {tokens:,} tokens" + (f", {dollars(line.cost)}" if line.cost else ""))


def _source(citation: Citation, url: str) -> str:
    if citation.session_id is None:
        return f"[#{citation.number}] " + click.style("not in the record", fg="yellow")
    address = url + page_path(citation.session_id, citation.action_id)
    warning = "" if citation.verified else click.style(" the quoted words are not there", fg="yellow")
    return f"[#{citation.number}] {address}{warning}"
