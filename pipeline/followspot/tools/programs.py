"""What is known of the programs that agents run. One that is in no table is taken to do real work."""


def _names(text: str) -> frozenset[str]:
    return frozenset(name.strip() for name in text.split(","))


WRAPPERS = _names(
    "sudo, env, time, timeout, nice, nohup, exec, stdbuf, xvfb-run, wsl, npx, bunx, pnpx, uvx, uv run, poetry run,"
    "pipenv run, pdm run, hatch run, pipx run, bundle exec, npm exec, pnpm exec, pnpm dlx, yarn exec, coverage run,"
    "if, then, elif, else, while, until, do, !, {"
)
"""They run the command that follows."""

WRAPPER_OPTIONS = _names("-u, -w, --with, --extra, --group, --python, --project, --directory, --package, -p, -C")
"""Their options that take a value."""

SHELLS = _names("sh, bash, zsh, dash, ksh, fish, pwsh, powershell")
INTERPRETERS = SHELLS | _names("python, node, tsx, ts-node, ruby, perl, php, lua")
"""They are known by their script."""

SCRIPT_RUNNERS = _names("npm, pnpm, yarn, bun")
"""For these, `run test` is `test`."""

SUBCOMMAND_GROUPS = _names("run, compose, pip, mod, tool, workspace, pr, issue")
"""Subcommands that say little without the next word."""

PATH_TAKERS = _names(
    "pytest, unittest, mypy, pyright, flake8, pylint, black, tsc, eslint, prettier, jest, vitest, mocha, rspec,"
    "rubocop, phpunit, shellcheck"
)
"""They have no subcommands: every operand is something to work on."""

NARROWING_OPTIONS = _names("-k, -run, -t, -g, --grep, --filter, --tests, --testNamePattern, --ignore, --deselect")
"""They pick tests, or leave some out."""

REHEARSAL_OPTIONS = _names("--version, --help, --collect-only, --co, --dry-run, --list, --listTests, --no-run")
"""With one of these the work is not done, so it is another task."""

ANSWERERS = _names(
    "grep, egrep, fgrep, zgrep, rg, ag, ack, findstr, diff, cmp, test, [, [[, which, type, command, where, pgrep,"
    "pidof, lsof, git grep, git diff, git diff-index, git check-ignore, git merge-base"
)
"""Their exit code 1 means "no", and is no failure."""

PROBES = _names("ls, cat, head, tail, sed, wc, stat, find, tree") | ANSWERERS
"""They look around. When one fails the agent looks elsewhere, and does not try the same path again."""

RELAYS = _names("exit, done, fi, esac, }")
"""A line that ends in one of these may have its exit code from any of its commands."""

INCIDENTAL = RELAYS | _names(
    "cd, pushd, popd, set, export, unset, source, ., for, echo, printf, true, false, :, sleep, pwd, ls, mkdir, rm, mv,"
    "cp, touch, chmod, stat, find, tree, cat, head, tail, tee, sort, uniq, wc, cut, tr, sed, awk, jq, less,"
    "select-object, out-string"
)
"""They prepare for the work, or dress its output."""
