import json
import re
import subprocess
import sys

import jsonschema
import pytest

from followspot_ui.app import gateway_routes
from tests.support.events import call, info, message, run, use
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def document(pytestconfig):
    return json.loads((pytestconfig.rootpath / "docs/openapi.json").read_text())


def test_the_file_is_what_the_script_writes(document, pytestconfig):
    printed = subprocess.check_output([sys.executable, pytestconfig.rootpath / "scripts/openapi", "-"])

    assert document == json.loads(printed), "run scripts/openapi"


def test_it_has_every_public_route_and_no_other(document):
    served = {
        (method.lower(), route.path.replace(":id}", "}"))
        for route in gateway_routes()
        if not route.path.startswith(("/page/", "/static")) and getattr(route, "include_in_schema", True)
        for method in getattr(route, "methods", {"GET"}) - {"HEAD"}
    }

    assert {(method, path) for path, methods in document["paths"].items() for method in methods} == served


def test_the_manual_has_every_route(document, pytestconfig):
    manual = (pytestconfig.rootpath / "docs/api.md").read_text()
    listed = re.findall(r"`(?:GET|POST|DELETE|WS) (/[^`?]*)", manual)

    assert {re.sub(r"{\w+}", "{}", path) for path in listed} == {
        re.sub(r"{\w+}", "{}", path) for path in document["paths"]
    }


def test_real_answers_fit_their_schemas(document, server, session_id):
    server.post(
        info(session_id, cwd="/srv", labels={"a": "b"}),
        message(session_id, "Go", usage={"input": 1}),
        *use(session_id, "edit", "write", {"path": "a", "content": "x"}),
        *run(session_id, "red", exit_code=2),
        call(session_id, "pending"),
    )
    eventually(lambda: server.rows("alerts", session=session_id))
    checked = 0

    for path, methods in document["paths"].items():
        content = methods.get("get", {"responses": {}})["responses"].get("200", {}).get("content", {})
        if "application/json" in content:
            answer = server.http.get(path.format(session_id=session_id, call_id="edit"), params={"q": "pytest"})
            jsonschema.validate(
                answer.json(), content["application/json"]["schema"] | {"components": document["components"]}
            )
            checked += answer.status_code == 200

    assert checked == 18
