"""Matches ask and deny rules. These read a call generously, and say where it only may match."""

import os
import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from urllib.parse import unquote

from msgspec import Struct

from sentinel.shared.policy.model import Call, Category, Rule, Tool, Use
from sentinel.shared.policy.paths.access import CHANGES, DELETES, Access
from sentinel.shared.policy.place import is_within
from sentinel.shared.policy.programs.table import find_program, plain_name
from sentinel.shared.policy.rules.matching import compiled, is_below, is_tool, is_tool_name, rule_path, rule_words
from sentinel.shared.policy.rules.trail import PathUse, Run, Trail
from sentinel.shared.policy.values import ANY, NAME, is_known

_ARGUMENTS_ARE_DATA = {Category.READ, Category.EDIT, Category.GIT, Category.COMMIT}
_MAY_RUN_ARGUMENTS = {Category.UNKNOWN, Category.SYSTEM, Category.DEPLOY}
_REACH_DOWN = (Access.SEARCH, Access.WRITE_TREE, Access.DELETE_TREE)
_UNSAID = (Access.WORK, Access.MENTION)
_MAX_STARTS = 64


class Match(Struct, frozen=True):
    evidence: str
    run: Run | None = None
    is_certain: bool = True


def matches(rule: Rule, call: Call, trail: Trail) -> Iterator[Match]:
    if rule.pattern:
        yield from _pattern_matches(rule.pattern, call, trail)
    elif rule.path:
        yield from _path_matches(rule, trail)
    elif rule.host:
        yield from _host_matches(rule.host.lower(), call, trail)
    elif rule.mcp:
        if call.tool is Tool.MCP and (not is_tool_name(call.text) or is_tool(call.text.lower(), rule.mcp.lower())):
            yield Match(call.text, is_certain=is_tool_name(call.text))
    else:
        wanted = rule_words(rule.text, trail.place.home)
        for run in trail.runs:
            yield from _command_matches(wanted, run, exactly=bool(rule.exact))


def _program(word: str) -> str:
    return plain_name(os.path.basename(word))


def _takes_data(run: Run) -> bool:
    """Not so for a wrapper, which has no category of its own."""
    return bool(run.categories) and run.categories <= _ARGUMENTS_ARE_DATA


# Commands


def _command_matches(wanted: list[str], run: Run, *, exactly: bool) -> Iterator[Match]:
    program = _program(wanted[0])
    readings = [(run.words[1:], True)] if _program(run.words[0]) == program else []
    # A program that the tables do not follow may run the rest of its words.
    if run.categories - _ARGUMENTS_ARE_DATA:
        pieces = [piece for word in run.words[1:] for piece in re.split(r"""[\s;&|()'"]+""", word) if piece]
        starts = [at for at, piece in enumerate(pieces) if _program(piece.partition("@")[0] or piece) == program]
        readings += [(pieces[at + 1 :], bool(run.categories & _MAY_RUN_ARGUMENTS)) for at in starts[:_MAX_STARTS]]
        if len(starts) > _MAX_STARTS:
            yield Match(" ".join(run.words), run, is_certain=False)
    for given, is_run in readings:
        if given == wanted[1:] if exactly else _holds_arguments(program, wanted[1:], given):
            yield Match(" ".join(run.words), run, is_run)
        elif not all(map(is_known, given)) and _holds_arguments(program, wanted[1:], given, guessing=True):
            yield Match(" ".join(run.words), run, is_certain=False)


def _holds_arguments(program: str, wanted: list[str], given: list[str], *, guessing: bool = False) -> bool:
    """Whether the wanted options are given anywhere, and the wanted operands in their order.

    With `guessing`, a word that is computed counts as whatever is wanted.
    """
    wanted, given = _spelled_out(wanted), _spelled_out(given)
    operands = [os.path.normpath(word) for word in wanted if not word.startswith("-")]
    entry = find_program(program)
    # `git stash push` is no `git push`.
    awaits_subcommand, previous = bool(entry and entry.subcommands), ""
    for word in given:
        if not operands or word.startswith(("-", "+")):
            pass
        elif guessing and ANY in word:
            operands = []
        elif os.path.normpath(word) == operands[0] or (guessing and NAME in word):
            operands, awaits_subcommand = operands[1:], False
        elif awaits_subcommand and not previous.startswith("-"):
            return False
        previous = word
    has_options = all(_has_option(given, word) for word in wanted if word.startswith("-"))
    return not operands and (has_options or (guessing and any(ANY in word for word in given)))


def _spelled_out(words: list[str]) -> list[str]:
    """`--name=value` as two words."""
    return [part for word in words for part in (word.split("=", 1) if word.startswith("-") else [word])]


def _has_option(given: list[str], option: str) -> bool:
    if option in given:
        return True
    if option.startswith("--"):
        return any(len(word) > 3 and option.startswith(word) for word in given)
    letters = "".join(word for word in given if word.startswith("-") and not word.startswith("--"))
    return set(option) <= set(letters)


def _pattern_matches(pattern: str, call: Call, trail: Trail) -> Iterator[Match]:
    texts: list[tuple[str, Run | None]] = [(text, None) for text in (call.text, *call.paths) if text]
    for run in trail.runs:
        plain = [os.path.basename(run.words[0]), *run.words[1:]]
        texts += [(text, run) for text in {" ".join(run.words), " ".join(plain), shlex.join(plain)}]
    for text, found_in in texts:
        if compiled(pattern).search(text.encode(errors="replace")):
            yield Match(text, found_in)


# Paths


def _path_matches(rule: Rule, trail: Trail) -> Iterator[Match]:
    written = rule_path(rule.path, trail.place)
    globs = {written, os.path.realpath(written)}
    for use in trail.uses:
        if not _may_be(use, rule.access):
            continue
        paths = {*use.spellings, *use.targets}
        if any(is_below(path, glob) for path in paths for glob in globs):
            yield Match(use.path, use.run, is_certain=not rule.access or use.access not in _UNSAID)
        elif any(_may_reach(use.access, path, glob) for path in paths for glob in globs):
            yield Match(use.path, use.run, is_certain=False)


def _may_be(use: PathUse, wanted: Use | None) -> bool:
    if wanted is None or use.access in _UNSAID:
        return True
    if wanted is Use.READ:
        # What is moved can be read under its new name.
        return use.access not in (Access.WRITE, *DELETES)
    return use.access in (CHANGES if wanted is Use.WRITE else (*DELETES, Access.WRITE_TREE))


def _may_reach(access: Access, path: str, glob: str) -> bool:
    """Through a folder above what the rule names, or through names that are not known yet."""
    if access is Access.LOOK:
        return False
    if ANY in path:
        return True
    if NAME not in path and access not in _REACH_DOWN:
        return False
    known, fixed = path.partition(NAME)[0], re.split(r"[*?\[]", glob)[0]
    if NAME in path:
        return known.startswith(fixed) or fixed.startswith(known)
    return is_within(fixed, path) or (fixed != glob and path.startswith(fixed) and os.path.isdir(path))


# Hosts


def _host_matches(host: str, call: Call, trail: Trail) -> Iterator[Match]:
    def names_it(text: str) -> bool:
        names = (name.rstrip(".") for name in re.findall(r"[\w.-]+", unquote(text).lower()))
        return any(fnmatchcase(name, host) or name.endswith(f".{host}") for name in names)

    if call.tool is Tool.WEB and names_it(call.text):
        yield Match(call.text)
    for use in trail.uses:
        if use.path.startswith("/dev/") and names_it(use.path):
            yield Match(use.path, use.run)
    acting = [run for run in trail.runs if not _takes_data(run)]
    for run in acting:
        if run.categories and any(map(names_it, run.words[1:])):
            yield Match(" ".join(run.words), run)
        elif run.categories & {Category.NETWORK, Category.DOWNLOAD} and any(ANY in word for word in run.words):
            yield Match(" ".join(run.words), run, is_certain=False)
    # It may get there through a variable, a pipe or a short option that touches its value.
    if any(run.categories for run in acting) and host.removeprefix("*") in call.text.lower():
        yield Match(host, is_certain=False)
