"""The builtins that change the shell's own state, and so the meaning of later commands."""

import os
import re
from collections.abc import Callable

from msgspec.structs import replace

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths.access import Position
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.programs.scripts import run_script_file
from sentinel.shared.policy.script.environment import check_assignment, check_value, is_program_folder
from sentinel.shared.policy.script.scope import ANYWHERE, Outcome, Scope
from sentinel.shared.policy.values import ANY, is_listing

_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")
_SET_OPTION = re.compile(r"[-+][aeEfuvxCo]+|errexit|nounset|pipefail|xtrace|verbose|noclobber|allexport|noglob")
_SET_UP_IN_HOME = re.compile(r"/\.(?:nvm/nvm\.sh|cargo/env|sdkman/bin/sdkman-init\.sh|bashrc|zshrc|profile)")
_CONDA_SET_UP = re.compile(r"/\w*(?:conda|forge)\w*/etc/profile\.d/conda\.sh$")


def _moved(scope: Scope, target: Position) -> Outcome:
    arrived = replace(scope, position=target, previous=scope.position)
    certain = all(os.path.isdir(folder) and os.access(folder, os.X_OK) for folder in target.folders)
    return Outcome(arrived, None if certain else scope, "")


def _cd(call: Invocation) -> Outcome:
    scope = call.scope
    operands = call.arguments[1:] if call.arguments[:1] in (["--"], ["-L"], ["-P"]) else call.arguments
    path = operands[0] if operands else scope.variables.get("HOME", call.place.home)
    call.report(Category.READ)
    if path == "-":
        return _moved(scope, scope.previous)
    if len(operands) > 1 or ANY in path or path.startswith(("-", "+")):
        return _moved(scope, ANYWHERE)
    target = scope.position.enter(path)
    # `cd link/..` goes back the way it came, unless told otherwise, so both readings count.
    logical = {os.path.normpath(spelling) for spelling in scope.position.join(path) if ANY not in spelling}
    return _moved(scope, replace(target, folders=target.folders | logical))


def _pushd(call: Invocation) -> Outcome:
    outcome = _cd(call) if call.arguments else _moved(call.scope, ANYWHERE)
    return Outcome(outcome.succeeded and replace(outcome.succeeded, pushed=call.scope.position), outcome.failed)


def _popd(call: Invocation) -> Outcome:
    call.report(Category.READ)
    return _moved(replace(call.scope, pushed=ANYWHERE), ANYWHERE if call.arguments else call.scope.pushed)


def _exit(call: Invocation) -> Outcome:
    call.report(Category.READ)
    return Outcome.either_way(None, "")


def _assign_at_run_time(call: Invocation, names: list[str], value: str = ANY) -> Outcome:
    call.report(Category.READ)
    for name in names:
        if not _IDENTIFIER.fullmatch(name):
            call.report(Category.OPAQUE, "name")
        check_assignment(call.inquiry, name, value, call.scope.position, exported=False)
    return Outcome.either_way(call.scope.assign(dict.fromkeys(names, value)), "")


def _read(call: Invocation) -> Outcome:
    names, arguments = [], iter(call.arguments)
    for argument in arguments:
        if re.fullmatch(r"-[rse]*[dinNptu]", argument):
            next(arguments, None)
        elif not re.fullmatch(r"-[rset]*a?", argument):
            names.append(argument)
    check_value(call.inquiry, call.input.text)
    takes_lines = call.name == "read" and len(names) == 1 and set(call.arguments) <= {"-r", "-d", "", *names}
    listing = call.input.text.rstrip("\n")
    return _assign_at_run_time(call, names or ["REPLY"], listing if takes_lines and is_listing(listing) else ANY)


def _unset(call: Invocation) -> Outcome:
    return _assign_at_run_time(call, [argument for argument in call.arguments if argument != "-v"], "")


def declare(call: Invocation) -> Outcome:
    """`export`, `local` and their kin. `call.environment` holds the assignments that the parser saw."""
    options = "".join(argument[1:] for argument in call.arguments if argument.startswith("-"))
    operands = [argument for argument in call.arguments if not argument.startswith("-")]
    if "p" in options or not (operands or call.environment):
        call.report(Category.SECRETS, rule="secrets.environment")
    # The other options make a name stand for another variable, or convert what is assigned to it.
    elif set(options) - set("xgaA") or call.name == "readonly" or not all(map(_IDENTIFIER.fullmatch, operands)):
        call.report(Category.OPAQUE)
    else:
        call.report(Category.READ)
    exported = call.name == "export" or "x" in options
    given = {name: call.scope.variables[name] for name in operands if name in call.scope.variables}
    for name, value in (given | call.environment).items():
        check_assignment(call.inquiry, name, value, call.scope.position, exported=exported)
    scope = call.scope if exported else call.scope.forget(operands)
    # `local` fails outside a function, so the old value may still hold.
    assigned = scope.assign(call.environment)
    return Outcome.either_way(assigned.merge(scope) if call.name == "local" else assigned, "")


def _set(call: Invocation) -> Outcome:
    if not call.arguments:
        call.report(Category.SECRETS, rule="secrets.environment")
    else:
        call.report(Category.READ if all(map(_SET_OPTION.fullmatch, call.arguments)) else Category.UNKNOWN)
    return Outcome.either_way(call.scope, "")


def _shift(call: Invocation) -> Outcome:
    call.report(Category.READ)
    return Outcome.either_way(call.scope.with_parameters([ANY]), "")


def _only_activates_tools(call: Invocation, path: str) -> bool:
    folder, name = os.path.split(path)
    if name == "activate":
        return all(is_program_folder(real, call.inquiry) for real in call.scope.position.resolve(folder))
    in_home = path.startswith(call.place.home) and _SET_UP_IN_HOME.fullmatch(path, len(call.place.home))
    return bool(in_home or _CONDA_SET_UP.search(path))


def _source(call: Invocation) -> Outcome:
    path = call.arguments[0] if call.arguments else ANY
    if call.text_written_to(path) is None and _only_activates_tools(call, path):
        call.report(Category.READ, "activate")
        return Outcome.either_way(call.scope, "")
    run_script_file(call, path, call.arguments[1:], shell=True)
    scope = call.scope.forget(call.scope.variables)
    return Outcome.either_way(scope if call.text_written_to(path) is None else replace(scope, position=ANYWHERE))


def _eval(call: Invocation) -> Outcome:
    call.report(Category.OPAQUE)
    call.run_shell(" ".join(call.arguments))
    return Outcome.either_way(call.scope)


def _trap(call: Invocation) -> Outcome:
    call.report(Category.READ)
    action, *signals = [argument for argument in call.arguments if argument != "--"] or ["-"]
    # Any other trap runs between commands, and could change their folder or their variables.
    if set(signals) - {"EXIT", "INT", "TERM", "0"}:
        call.report(Category.OPAQUE)
    if action != "-":
        call.at(ANYWHERE).run_shell(action)
    return Outcome.either_way(call.scope, "")


BUILTINS: dict[str, Callable[[Invocation], Outcome]] = {
    "cd": _cd,
    "pushd": _pushd,
    "popd": _popd,
    "exit": _exit,
    "set": _set,
    "shift": _shift,
    "unset": _unset,
    "eval": _eval,
    "trap": _trap,
    **dict.fromkeys(("source", "."), _source),
    **dict.fromkeys(("read", "mapfile", "readarray"), _read),
    **dict.fromkeys(("export", "local", "declare", "typeset", "readonly"), declare),
}
