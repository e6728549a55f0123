"""Finds a program's table entry and applies it."""

import os
import re

from msgspec.structs import replace

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths import zones
from sentinel.shared.policy.programs.grammars.registry import GRAMMARS
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.programs.options import Arguments, split_arguments
from sentinel.shared.policy.programs.roles import ROLES
from sentinel.shared.policy.programs.scripts import run_script_file
from sentinel.shared.policy.programs.table import Entry, Program, find_program
from sentinel.shared.policy.script.environment import is_program_folder
from sentinel.shared.policy.values import ANY, NAME, is_known, is_listing

_EXCLUDES = re.compile(r"exclude|ignore|skip|omit")
_NAMES_A_PROGRAM = re.compile(
    r"(?i)(?!--no-).*?(?:exec(?!ution)|command|cmd|hook|runner|wrapper|launcher|pager|plugin|onsuccess|buildevent)"
)
_ASSIGNMENT = re.compile(r"[^=/]+=")
_NOT_A_PROGRAM = re.compile(r"[*?\[\s]")
_DEPENDENCY_FOLDER = re.compile(r"/(?:node_modules/\.bin|[^/]*env[^/]*/bin|vendor/bin)$")
_PLAIN_WORD = re.compile(rf"\+?[\w%{NAME}](?:[\w%:^~@{{}}/{NAME}-]|\.(?!\./))*|\.(?:/[\w/]*(?:\.\.\.)?)?")
# Files that frameworks put in a project, and that work alike in all of them.
_LAUNCHERS = re.compile(r"gradlew|mvnw|manage\.py|setup\.py|artisan|rails|rake|bundle|rspec|sentinel(?:-supervisor)?")
_SENDS = (Category.NETWORK, Category.DOWNLOAD, Category.PUSH)
_DEFAULT_ROLES: dict[Category | None, str] = {
    Category.READ: "read",
    Category.EDIT: "write",
    **dict.fromkeys((Category.BUILD, Category.GIT, Category.COMMIT), "work"),
    **dict.fromkeys(_SENDS, "text"),
}


def run(call: Invocation) -> str:
    """Reports what the program does, and returns what it prints."""
    call.inquiry.spend()
    call = replace(call, name=os.path.basename(call.words[0]))
    entry = _identify(call)
    if entry is None:
        return ANY
    if call.arguments in (["--help"], ["--version"]):
        call.report(Category.READ, "help")
        return ANY
    before = len(call.inquiry.findings)
    prints = _apply(call, entry, call.arguments)
    sends = any(finding.category in _SENDS for finding in call.inquiry.findings[before:])
    if sends and any(finding.exposes_secret for finding in call.sources):
        call.report(Category.DANGEROUS, rule="secrets.sent")
    return prints


def _identify(call: Invocation) -> Entry | None:
    """The entry to apply, if any. A script, or a program that is not known, is reported here."""
    path, entry = call.words[0], find_program(call.name)
    if not is_known(path) or (path != "[" and _NOT_A_PROGRAM.search(path if path[:1] != "/" else call.name)):
        replace(call, name="program").run_unseen_code(Category.OPAQUE)
    elif "/" in path:
        folders = call.scope.position.resolve(os.path.dirname(path) or "/")
        if call.text_written_to(path) is not None or not all(_is_installed(call, folder) for folder in folders):
            run_script_file(replace(call, name="script"), path, call.arguments, shell=True)
            # A project's `scripts/install` has nothing to do with the program of that name.
            return None if any(zones.in_project(folder, call.place) for folder in folders) else entry
    if entry is None:
        call.report(Category.UNKNOWN, rule="program.unknown")
        _apply_roles(call, ["mention"], call.arguments)
    return entry


def _is_installed(call: Invocation, folder: str) -> bool:
    """Whether a program in this folder is no more than its name says."""
    if zones.in_project(folder, call.place):
        return bool(_DEPENDENCY_FOLDER.search(folder) or _LAUNCHERS.fullmatch(call.name))
    return is_program_folder(folder, call.inquiry)


def _apply(call: Invocation, entry: Entry, words: list[str]) -> str:
    if entry.subcommands:
        # rustup's `+toolchain` comes before cargo's own arguments.
        words = words[1:] if call.name == "cargo" and words and words[0].startswith("+") else words
        parsed = split_arguments(words, entry, ordered=True)
        name, *rest = parsed.operands or [""]
        if name in entry.subcommands:
            call = _apply_options(call, entry, parsed, strict=True, unlisted_role="mention")
            return _apply(replace(call, name=f"{call.name}.{name}"), entry.subcommands[name], rest)
        if not is_known(name):
            call.report(Category.UNKNOWN, "computed")
    program = entry.program
    wraps = (program.operands or "").endswith("command")
    parsed = split_arguments(words, entry, ordered=wraps or program.ordered)
    does, roles, heavy = _behaviour(entry, parsed)
    strict = wraps or program.strict
    is_dry = _is_dry(program, parsed)
    call = _apply_options(call, entry, parsed, strict=strict, unlisted_role=_unlisted_role(does, roles), is_dry=is_dry)
    if is_dry:
        call.report(Category.NETWORK if does is Category.PUSH else Category.READ, "dry_run")
        return ANY
    if does is Category.SECRETS and does is program.bare:
        call.report(does, rule="secrets.environment")
    elif does or not (program.grammar or (program.operands and parsed.operands)):
        call.report(does or Category.UNKNOWN, heavy=heavy)
    for operand in parsed.operands:
        if operand in entry.triggers:
            call.report(entry.triggers[operand], operand.lstrip("-"))
    if program.grammar:
        return GRAMMARS[program.grammar](call, parsed) or ANY
    if roles[-1] == "command":
        return _run_wrapped(call, roles[:-1], parsed.operands)
    _apply_roles(call, roles, parsed.operands)
    return _printed(call, program, parsed)


def _printed(call: Invocation, program: Program, parsed: Arguments) -> str:
    if program.prints == "input" and is_listing(call.input.text) and not parsed.operands:
        return call.input.text
    # A format, as that of `date`, can make a program print anything.
    values = (*parsed.operands, *(value for _, value in parsed.options if value))
    return f"{NAME}\n" if program.prints == "name" and all(map(_PLAIN_WORD.fullmatch, values)) else ANY


def _unlisted_role(does: Category | None, roles: list[str]) -> str:
    """The role of the value in an `--option=value` that the table does not list."""
    if does is Category.BUILD or roles == ["work"]:
        return "work"
    return "text" if roles == ["text"] else "read_any"


def _behaviour(entry: Entry, parsed: Arguments) -> tuple[Category | None, list[str], bool]:
    """The category, the operands' roles and the weight, given these arguments."""
    program = entry.program
    does, roles, heavy = program.does, program.operands, program.heavy
    # After a subcommand that is not listed, an option such as -v belongs to that subcommand.
    variants = () if entry.subcommands and parsed.operands else program.when
    if variant := next((variant for variant in variants if parsed.has(variant.given)), None):
        does, roles = variant.does or does, variant.operands or roles
        heavy = heavy if variant.heavy is None else variant.heavy
    elif program.bare and not parsed.operands:
        does = program.bare
    heavy = heavy and not parsed.has("--watch --watchAll --help") and "--watch" not in parsed.operands
    return does, (roles or _DEFAULT_ROLES.get(does, "mention")).split(), heavy


def _is_dry(program: Program, parsed: Arguments) -> bool:
    # An option that is not listed may take the next word, the dry-run option included, for its value.
    undone = parsed.doubtful or parsed.unlisted or len(parsed.values(program.dry)) > 0
    return parsed.has(program.dry) and not undone


def _apply_options(
    call: Invocation, entry: Entry, parsed: Arguments, *, strict: bool, unlisted_role: str, is_dry: bool = False
) -> Invocation:
    """Returns the call in the folder that its options select."""
    if (strict and parsed.unlisted) or (parsed.doubtful and (entry.listed or entry.subcommands)):
        call.report(Category.UNKNOWN, "option")
    elif unlisted_role != "text" and any(map(_NAMES_A_PROGRAM.match, parsed.unlisted)):
        call.report(Category.UNKNOWN, "runs_program")
    started = call
    for name, value in parsed.options:
        if value is not None and entry.roles.get(name) == "folder":
            call = call.inside(value)
    for name, value in parsed.options:
        category = entry.triggers.get(name) or entry.triggers.get(f"{name}={value}")
        if category and not is_dry:
            call.report(category, name.lstrip("-"))
        role = entry.roles.get(name) or ("text" if _EXCLUDES.search(name) else unlisted_role)
        if value is not None:
            ROLES[role](call, value)
            # Programs differ on whether an option's path starts from the folder that another option selects.
            if call is not started and role in ("write", "work", "read"):
                ROLES[role](started, value)
    return call


def _apply_roles(call: Invocation, roles: list[str], operands: list[str]) -> None:
    for at, operand in enumerate(operands):
        ROLES[roles[min(at, len(roles) - 1)]](call, operand)


def _run_wrapped(call: Invocation, roles: list[str], operands: list[str]) -> str:
    """Runs the command that follows the wrapper's own operands and assignments."""
    _apply_roles(call, roles, operands[: len(roles)])
    command = operands[len(roles) :]
    while command and _ASSIGNMENT.match(command[0]):
        assignment, *command = command
        ROLES["setting"](call, assignment)
        name, _, value = assignment.partition("=")
        call = replace(call, environment=call.environment | {name: value})
    if not command and operands:
        call.report(Category.SECRETS if call.name == "env" else Category.UNKNOWN, "no_command")
    return call.run(command)
