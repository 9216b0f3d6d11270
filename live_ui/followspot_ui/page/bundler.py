"""Bundles a script or a style sheet with all that it imports, since a browser spends some 5 ms on each file."""

import posixpath
import re
from graphlib import TopologicalSorter
from pathlib import Path

_STYLE_IMPORT = re.compile(r'^@import "(?P<path>.+)";$', re.MULTILINE)
_IMPORT = re.compile(r'^import \{(?P<names>[^}]+)\} from "(?P<path>.+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:const|class|(?:async )?function\*?) ([\w$]+))", re.MULTILINE)
_OTHER_FORM = re.compile(r"^(?:import|export)\b.*", re.MULTILINE)


def bundle_styles(sheet: Path) -> str:
    return _STYLE_IMPORT.sub(lambda found: bundle_styles(sheet.parent / found["path"]), sheet.read_text("utf-8"))


def bundle_modules(entry: Path) -> str:
    """Returns one script, in which each module is a function that runs once, after those that it imports.

    That means the same as long as no imports form a cycle and no export is assigned again, so both are refused.
    """
    bodies: dict[str, str] = {}
    order: TopologicalSorter[str] = TopologicalSorter()

    def add(module: str) -> None:
        def binding(statement: re.Match[str]) -> str:
            imported = posixpath.normpath(posixpath.join(posixpath.dirname(module), statement["path"]))
            order.add(module, imported)
            if imported not in bodies:
                add(imported)
            return f'const {{{statement["names"].replace(" as ", ": ")}}} = $modules["{imported}"];'

        bodies[module] = source = (entry.parent / module).read_text("utf-8")
        order.add(module)
        body = _EXPORT.sub("", _IMPORT.sub(binding, source))
        if other := _OTHER_FORM.search(body):
            raise ValueError(f"{module} may only import by name and export constant declarations: {other[0]}")
        bodies[module] = f"{body}\nreturn {{ {', '.join(_EXPORT.findall(source))} }};"

    add(entry.name)
    parts = (f'$modules["{module}"] = (() => {{\n{bodies[module]}\n}})();\n' for module in order.static_order())
    return "\n".join(["const $modules = {};", *parts])
