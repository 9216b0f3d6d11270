from graphlib import CycleError

import pytest

from followspot_ui.page.bundler import bundle_modules, bundle_styles
from tests.ui.render.node import printed_by


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder / next(iter(files))


def test_joined_modules_do_what_they_did_apart(tmp_path):
    entry = write(
        tmp_path,
        {
            "main.js": 'import { Box, name as other } from "./lib/box.js";\n'
            'import {\n  count,\n  later,\n  numbers,\n} from "./shared.js";\n'
            'const name = "main";\n'
            "console.log(name, other, new Box().number, count(), later.name, ...numbers());",
            "lib/box.js": 'import { count } from "../shared.js";\n'
            'export const name = "box";\n'
            "export class Box { number = count(); } // no line end",
            "shared.js": 'console.log("shared runs once");\n'
            "let counted = 0;\n"
            "export function count() { return ++counted; }\n"
            "export async function later() {}\n"
            "export function* numbers() { yield 7; }\n",
            "package.json": '{"type": "module"}',
        },
    )

    apart = printed_by(f'import "{entry.as_uri()}";')
    assert printed_by(bundle_modules(entry)) == apart == "shared runs once\nmain box 1 2 later 7\n"


@pytest.mark.parametrize(
    "statement",
    ["export let changing = 1;", "export default 1;", 'export { a } from "./a.js";', 'import * as a from "./a.js";'],
)
def test_a_form_that_cannot_be_joined_is_refused_by_name(tmp_path, statement):
    with pytest.raises(ValueError, match=r"main\.js may only") as refusal:
        bundle_modules(write(tmp_path, {"main.js": statement}))
    assert statement in str(refusal.value)


def test_a_cycle_is_refused(tmp_path):
    files = {"a.js": 'import { b } from "./b.js";', "b.js": 'import { a } from "./a.js";'}
    with pytest.raises(CycleError):
        bundle_modules(write(tmp_path, files))


def test_style_sheets_are_joined_in_their_order(tmp_path):
    files = {"main.css": '@import "css/b.css";\nc {}', "css/b.css": '@import "a.css";\nb {}', "css/a.css": "a {}"}
    assert bundle_styles(write(tmp_path, files)) == "a {}\nb {}\nc {}"
