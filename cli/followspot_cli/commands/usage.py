"""`followspot usage`."""

from typing import get_args

import click
import msgspec
import tzlocal

from followspot.fleet.usage import By, Group, UsageReport
from followspot.util.text import inert
from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.remote.address import find_remote, to_option
from followspot_cli.remote.api import Api
from followspot_cli.remote.filters import Filters, with_filters
from followspot_cli.remote.lists import check_complete
from followspot_cli.terminal import echo, inert_json, remark

_HEADINGS = ("COST", "INPUT", "CACHED", "OUTPUT", "TURNS", "FAILING", "UNCHECKED")


@click.command("usage")
@click.option("--by", type=click.Choice(get_args(By)), default="day", show_default=True, help="What a row stands for.")
@with_filters
@click.option("--json", "form", flag_value="json", help="Print it as JSON, with the commands that fail most.")
@click.option("--csv", "form", flag_value="csv", help="Print it as CSV.")
@to_option
@with_settings("data_dir")
def command(settings: Settings, by: By, filters: Filters, form: str | None, to: str | None) -> None:
    """Add up what the sessions cost, and how their turns ended."""
    query = filters | {"by": by, "timezone": tzlocal.get_localzone_name(), "format": form}
    with Api(find_remote(settings, to, "view")) as api, api.stream("usage", query) as answer:
        body = answer.read()
    if form == "csv":
        return echo("\n".join(map(inert, body.decode("utf-8-sig").removesuffix("\r\n").split("\r\n"))))
    if form == "json":
        click.echo(inert_json(body))
    else:
        _print_table(msgspec.json.decode(body, type=UsageReport))
    return check_complete(msgspec.json.decode(body))


def _print_table(report: UsageReport) -> None:
    if not report.groups:
        return remark("no session has tokens or turns")
    named = [*((group.name or "unknown", group) for group in report.groups), ("total", report.total)]
    rows = [(report.by.upper(), *_HEADINGS), *((inert(name), *_figures(group)) for name, group in named)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *figures in rows:
        echo("  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]))
    if unpriced := report.total.cost.unpriced:
        remark(f"+ and - mark costs that leave out models with no price: {', '.join(unpriced)}")
    return None


def _figures(group: Group) -> list[str]:
    usd, usage = group.cost.usd, group.usage
    cost = "-" if usd is None else f"${usd:,.2f}{'+' if group.cost.unpriced else ''}"
    counts = usage.input, usage.cached, usage.output, group.turns, group.failing, group.unchecked
    return [cost, *(f"{count:,}" for count in counts)]
