"""The route that adds up cost and tokens, as JSON or as CSV."""

import csv
import io
from datetime import UTC, tzinfo
from typing import get_args
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
from msgspec.structs import astuple
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from followspot.events import Usage
from followspot.fleet.usage import By, UsageReport, usage_of
from followspot_ui.http.responses import json_response
from followspot_ui.routes.filters import choice_of, query_of, remarks
from followspot_ui.services import services


async def get_usage(request: Request) -> Response:
    own, by, zone = services(request), choice_of(request, "by", get_args(By)), _zone_of(request)
    as_csv = choice_of(request, "format", ("json", "csv")) == "csv"
    selection = await own.fleet.select(query_of(request))
    report = await usage_of(own.store.connection, selection, by, zone)
    left_out = remarks(request, selection.archived.trouble, "by", "timezone", "format")
    if not as_csv:
        return json_response(msgspec.to_builtins(report) | left_out)
    if selection.archived.trouble:  # a CSV file has no place to say so
        raise HTTPException(503, selection.archived.trouble)
    headers = {"Content-Disposition": f'attachment; filename="followspot-usage-by-{by}.csv"'}
    return Response(_as_csv(report), headers=headers, media_type="text/csv")


def _zone_of(request: Request) -> tzinfo:
    name = request.query_params.get("timezone")
    try:
        return ZoneInfo(name) if name else UTC
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise HTTPException(400, "timezone must be a name such as Europe/Berlin") from None


def _as_csv(report: UsageReport) -> bytes:
    """The report as CSV, with a byte-order mark, without which Excel misreads UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([report.by, "usd", "unpriced", *Usage.__struct_fields__, "turns", "failing", "unchecked"])
    for group in report.groups:
        name, unpriced = _as_text(group.name or ""), _as_text(" ".join(group.cost.unpriced))
        usd = None if group.cost.usd is None else f"{group.cost.usd:.6f}"
        writer.writerow([name, usd, unpriced, *astuple(group.usage), group.turns, group.failing, group.unchecked])
    return text.getvalue().encode("utf-8-sig")


def _as_text(cell: str) -> str:
    """Makes a cell safe for a spreadsheet, which would run one that begins like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


routes: list[BaseRoute] = [Route("/api/v1/usage", get_usage)]
