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

_HELP = (["--help"], ["--version"])
_EXCLUDES = re.compile(r"exclude|ignore|skip|omit")
_ASSIGNMENT = re.compile(r"[^=/]+=")
_DEFAULT_ROLES: dict[Category | None, str] = {
    Category.READ: "read*",
    Category.EDIT: "write*",
    **dict.fromkeys((Category.BUILD, Category.GIT, Category.COMMIT), "work*"),
}
_SENDS = (Category.NETWORK, Category.DOWNLOAD, Category.PUSH)
_EXPOSES = ("secrets.read", "secrets.environment")


def run(call: Invocation) -> str:
    """Reports what the program does, and returns what it prints."""
    call.inquiry.spend()
    path = call.words[0]
    folder, name = os.path.split(path)
    if not is_known(path) or (path != "[" and re.search(r"[*?\[]", path)):
        call.run_unseen_code(Category.OPAQUE)
        folder = ""
    entry = find_program(name)
    call = replace(call, name=name)
    if folder and not _is_installed(call, folder, entry):
        run_script_file(replace(call, name="script"), path, call.arguments, shell=True)
    elif entry is None:
        call.report(Category.UNKNOWN, rule="program.unknown")
        for argument in call.arguments:
            ROLES["mention"](call, argument)
    if entry is None:
        return ANY
    before = len(call.inquiry.findings)
    prints = _apply(call, entry, call.arguments)
    sends = any(finding.category in _SENDS for finding in call.inquiry.findings[before:])
    if sends and any(finding.rule in _EXPOSES for finding in call.sources):
        call.report(Category.DANGEROUS, rule="secrets.sent")
    return prints


def _is_installed(call: Invocation, folder: str, entry: Entry | None) -> bool:
    """Whether a program named by its path is no more than its name says."""
    if call.text_written_to(call.words[0]) is not None:
        return False
    for real in call.scope.position.resolve(folder):
        if zones.in_project(real, call.place):
            is_dependency = re.search(r"/(?:node_modules/\.bin|[^/]*env[^/]*/bin|vendor/bin)$", real)
            if not (entry or is_dependency):
                return False
        elif not is_program_folder(real, call.inquiry):
            return False
    return True


def _apply(call: Invocation, entry: Entry, words: list[str]) -> str:
    if words in _HELP:
        call.report(Category.READ, "help")
        return ANY
    if entry.subcommands:
        parsed = split_arguments(words, entry, ordered=True)
        # rustup's `+toolchain` comes before the subcommand.
        name, *rest = (parsed.operands[1:] if words[:1] and words[0][:1] == "+" else parsed.operands) or [""]
        if name in entry.subcommands:
            call = _apply_options(call, entry, parsed, strict=True, unlisted_role="mention")
            return _apply(replace(call, name=f"{call.name}.{name}"), entry.subcommands[name], rest)
    program = entry.program
    wraps = (program.operands or "").endswith("command")
    parsed = split_arguments(words, entry, ordered=wraps or program.ordered)
    does, roles, heavy = _behaviour(program, parsed)
    is_dry = _is_dry(program, parsed)
    unlisted_role = "work" if does in (Category.BUILD, Category.GIT) else "text" if roles == "text*" else "mention"
    strict = wraps or program.strict or (bool(entry.subcommands) and does is Category.BUILD)
    call = _apply_options(call, entry, parsed, strict=strict, unlisted_role=unlisted_role, is_dry=is_dry)
    if is_dry:
        call.report(Category.NETWORK if does in (Category.PUSH, Category.DEPLOY) else Category.READ, "dry_run")
        return ANY
    if does or not (program.grammar or (program.operands and parsed.operands)):
        call.report(does or Category.UNKNOWN, heavy=heavy)
    for operand in parsed.operands:
        if operand in entry.triggers:
            call.report(entry.triggers[operand], operand.lstrip("-"))
    if program.grammar:
        return GRAMMARS[program.grammar](call, parsed) or ANY
    if wraps:
        return _run_wrapped(call, roles.split()[:-1], parsed.operands)
    _apply_roles(call, roles.split(), parsed.operands)
    if program.prints == "input" and is_listing(call.input.text) and not parsed.operands:
        return call.input.text
    return f"{NAME}\n" if program.prints == "name" else ANY


def _behaviour(program: Program, parsed: Arguments) -> tuple[Category | None, str, bool]:
    """The category, the operands' roles and the weight, given these arguments."""
    does, roles, heavy = program.does, program.operands, program.heavy
    if variant := next((variant for variant in program.when if parsed.has(variant.given)), None):
        does, roles = variant.does or does, variant.operands or roles
        heavy = heavy if variant.heavy is None else variant.heavy
    elif program.bare and not parsed.operands:
        does = program.bare
    heavy = heavy and not parsed.has("--watch --watchAll --help")
    return does, roles or _DEFAULT_ROLES.get(does, "mention*"), heavy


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
    repeated = next((at for at, role in enumerate(roles) if role.endswith("*")), len(roles) - 1)
    for at, operand in enumerate(operands):
        ROLES[roles[min(at, repeated)].rstrip("*")](call, operand)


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
