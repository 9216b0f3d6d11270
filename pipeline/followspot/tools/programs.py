"""What is known of programs in general, and how to find the one that a command runs.

A program that is in no table is taken to do real work. Test runners and the like are in fold/verdict/checks.
"""

import re
from fnmatch import fnmatchcase

SCRIPT_FLAG = re.compile(r"-[a-z]*c|-command|/c", re.IGNORECASE)
"""The option that gives a shell its script."""

_ASSIGNMENT = re.compile(r"[\w$:]++=")
_VERSIONED = re.compile(r"(python|pip|php|gcc|g\+\+|clang|clang\+\+|clang-format|clang-tidy)-?[\d.]++|([^@]++)@.*")
_SCRATCH = re.compile(r"^(?:/private|/var)?/tmp(?:/|$)|^/var/folders/|/Temp/|\$\{?(?:env:)?(?:TE?MP|te?mp)|mktemp")


def _names(text: str) -> frozenset[str]:
    return frozenset(name.strip() for name in text.split(","))


WRAPPERS = _names(
    "sudo, env, time, timeout, gtimeout, nice, nohup, exec, stdbuf, unbuffer, xvfb-run, wsl, xargs, caffeinate, npx,"
    "bunx, pnpx, uvx, corepack, cross-env, dotenv, c8, nyc, xcrun, fvm, uv run, poetry run, pipenv run, pdm run,"
    "pipx run, rye run, conda run, mamba run, micromamba run, bundle exec, npm exec, pnpm exec, pnpm dlx, yarn exec,"
    "yarn dlx, bun x, composer exec, coverage run, python -m, py -m, mise exec, mise x, asdf exec, nix develop, op run,"
    "doppler run, infisical run, aws-vault exec, devbox run, go tool, spring, sail, ddev exec, rtk, rtk proxy,"
    "rtk test, rtk err, rtk lint, rtk summary, then, elif, else"
)
"""They run the command that follows."""

_TAKE_OPERANDS = _names("wsl, mise, op, doppler, infisical, aws-vault, dotenv")
"""Wrappers whose own arguments may end in `--`."""

CONTAINERS = _names("docker, podman, docker-compose, kubectl")
"""With `run` or `exec`, they run the command that follows the name of an image or container."""

WRAPPER_OPTIONS = _names(
    "-u, -w, -p, -C, -e, -v, -n, -f, -s, -k, -I, --with, --extra, --group, --python, --project, --directory, --package,"
    "--from, --env, --env-file, --volume, --workdir, --user, --name, --network, --platform, --entrypoint, --profile"
)
"""The options of wrappers and containers that take a value."""

SHELLS = _names("sh, bash, zsh, dash, ksh, fish, pwsh, powershell, cmd")
INTERPRETERS = SHELLS | _names("python, node, tsx, ts-node, ruby, perl, php, lua")
"""They are known by their script."""

SCRIPT_RUNNERS = _names("npm, pnpm, yarn, bun")
"""For these, `run test` is `test`."""

SUBCOMMAND_GROUPS = _names("run, compose, pip, mod, tool, workspace, pr, issue, release, auth")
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
    "pidof, lsof, git grep, git diff, git diff-index, git check-ignore, git merge-base, git show-ref, git rev-parse,"
    "git symbolic-ref, git ls-files, gh pr view, gh pr checks, gh pr status, gh release view, gh auth status, npm ls,"
    "npm outdated, pip show"
)
"""Their exit code 1 means "no", and is no failure."""

QUERY_OPTIONS = _names("--help, --version")
"""With one of these a command asks whether a program is there and how to call it, so no exit code is a failure."""

PROBES = _names("ls, cat, head, tail, sed, wc, stat, find, tree") | ANSWERERS
"""They look around. When one fails the agent looks elsewhere, and does not try the same path again."""

SETUP = _names("cd, pushd, set-location, set, export, unset, source, ., trap, exit, true, echo, printf, sleep")
"""At the start of a line, they say nothing of what it is for."""

INCIDENTAL = _names(
    "exit, cd, pushd, popd, set, export, unset, source, ., echo, printf, true, false, :, sleep, pwd, ls, mkdir, rm, mv,"
    "cp, touch, chmod, stat, find, tree, cat, head, tail, tee, sort, uniq, wc, cut, tr, sed, awk, jq, less,"
    "select-object, out-string, out-null, tee-object, write-host, write-output, set-location"
)
"""They prepare for the work, or dress its output."""


def name_of(word: str) -> str:
    """A program's name without its folder, extension and version: `python` for `.venv/bin/python3.12`."""
    name = word.replace("\\", "/").rpartition("/")[2].lower()
    name = name[:-4] if name.endswith((".exe", ".cmd", ".bat")) else name
    versioned = _VERSIONED.fullmatch(name)
    return versioned[1] or versioned[2] if versioned else name


def program_position(words: list[str]) -> int:
    """Where the real program is among a command's words, after any assignments and wrappers."""
    at, wrapper = 0, None
    while at < len(words):
        word, following = words[at], words[at + 1] if at + 1 < len(words) else ""
        name = name_of(word)
        if following == "=":  # PowerShell's assignment
            return len(words)
        is_pair = f"{name} {following}" in WRAPPERS
        if name in _TAKE_OPERANDS and (is_pair or name in WRAPPERS) and "--" in words[at : at + 6]:
            at, wrapper = words.index("--", at) + 1, at
        elif is_pair:
            at, wrapper = at + 2, at
        elif name in WRAPPERS:
            at, wrapper = at + 1, at
        elif name in CONTAINERS and (inside := _inside_container(words, at + 1)):
            at, wrapper = inside, at
        elif wrapper is not None and word in WRAPPER_OPTIONS and following not in SHELLS:
            at += 2
        elif _ASSIGNMENT.match(word) or (wrapper is not None and word[:1] in "-0123456789"):
            at += 1
        else:
            return at
    return len(words) if wrapper is None else wrapper


def is_scratch(path: str) -> bool:
    """Whether a path, written with slashes, is in a temporary folder."""
    return _SCRATCH.search(path) is not None


def starts_like(line: str, pattern: str) -> bool:
    """Whether a command starts with the whole words of a pattern, in which `*` is any text."""
    literal = " ".join(pattern.split()).replace("[", "[[]").replace("?", "[?]")
    return bool(literal) and fnmatchcase(f"{line.removeprefix('./')} ", f"{literal.removeprefix('./')} *")


def _inside_container(words: list[str], start: int) -> int | None:
    operands: list[str] = []
    for at in range(start, len(words)):
        if len(operands) == 2:
            return at
        if not (words[at].startswith("-") or words[at - 1] in WRAPPER_OPTIONS or words[at] == "compose"):
            operands.append(words[at])
            if operands[0] not in ("run", "exec"):
                break
    return None
