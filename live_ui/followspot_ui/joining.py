"""Joins a script or a style sheet with all that it imports. A browser spends some 5 ms on a file, however small."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

_STYLE_IMPORT = re.compile(r'^@import "(?P<path>.+)";$', re.MULTILINE)
_IMPORT = re.compile(r'^import \{(?P<names>[^}]+)\} from "(?P<path>.+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:const|class|(?:async )?function\*?) ([\w$]+))", re.MULTILINE)
_OTHER_FORM = re.compile(r"^(?:import|export)\b.*", re.MULTILINE)


def joined_styles(sheet: Path) -> str:
    return _STYLE_IMPORT.sub(lambda found: joined_styles(sheet.parent / found["path"]), sheet.read_text("utf-8"))


def joined_modules(entry: Path) -> str:
    """Each module becomes a function that is run once, after those that it imports, and returns its exports.

    That means the same as long as no imports form a cycle and no export is assigned again, so both are refused.
    """
    entry = entry.resolve()
    bodies: dict[Path, str] = {}
    order: TopologicalSorter[Path] = TopologicalSorter()

    def variable(module: Path) -> str:
        return f'$modules["{module.relative_to(entry.parent).as_posix()}"]'

    def add(module: Path) -> None:
        def binding(statement: re.Match[str]) -> str:
            imported = (module.parent / statement["path"]).resolve()
            order.add(module, imported)
            if imported not in bodies:
                add(imported)
            return f"const {{{statement['names'].replace(' as ', ': ')}}} = {variable(imported)};"

        bodies[module] = source = module.read_text("utf-8")
        order.add(module)
        body = _EXPORT.sub("", _IMPORT.sub(binding, source))
        if other := _OTHER_FORM.search(body):
            raise ValueError(f"{module.name} may only import by name and export constant declarations: {other[0]}")
        bodies[module] = f"{body}\nreturn {{ {', '.join(_EXPORT.findall(source))} }};"

    add(entry)
    parts = (f"{variable(module)} = (() => {{\n{bodies[module]}\n}})();\n" for module in order.static_order())
    return "\n".join(["const $modules = {};", *parts])
