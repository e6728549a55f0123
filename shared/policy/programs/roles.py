"""What it means for a value to be given to a program in a certain role. The tables name these roles."""

import re
from collections.abc import Callable

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths.access import PIPE, Access, is_stream
from sentinel.shared.policy.paths.mentions import check_mentioned
from sentinel.shared.policy.paths.sensitive import hidden_names_matching, is_secret_variable
from sentinel.shared.policy.programs import tasks
from sentinel.shared.policy.programs.grammars import git, sql
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.script.environment import check_value
from sentinel.shared.policy.values import ANY, is_known

Role = Callable[[Invocation, str], None]

_WATCHER = re.compile(r"sentinel|tmux", re.IGNORECASE)


def _path(access: Access, category: Category | None = None) -> Role:
    def role(call: Invocation, path: str) -> None:
        if path != "-":
            call.touch(access, path)
        if category and path != "-" and not is_stream(path):
            call.report(category)

    return role


def _raises(category: Category, detail: str) -> Role:
    return lambda call, _: call.report(category, detail)


def _mentioned(access: Access) -> Role:
    return lambda call, argument: check_mentioned(call.inquiry, argument, call.scope.position, access)


def _glob(call: Invocation, pattern: str) -> None:
    """A pattern that picks the files that a search reads."""
    if not pattern.startswith("!"):
        call.touch(Access.READ, pattern, *hidden_names_matching(pattern.rpartition("/")[2]))


def _variable(call: Invocation, name: str) -> None:
    if is_secret_variable(name) or not is_known(name):
        call.report(Category.SECRETS, rule="secrets.variable")


def _process(call: Invocation, target: str) -> None:
    """A process, a service or a package that is stopped or removed."""
    if _WATCHER.search(target):
        call.report(Category.GUARD, "watcher")


def _upload(call: Invocation, data: str) -> None:
    """A request's body or field, in which `@` or `<` introduces a file."""
    if file := re.match(r"(?:[^=@]*=)?[@<]([^;]*)|[^=@]*@(.*)", data):
        call.touch(Access.READ, file[1] or file[2] or "")


def _address(call: Invocation, address: str) -> None:
    if address.lower().startswith("file:"):
        call.touch(Access.READ, "/" + address[5:].lstrip("/"))


def _only(pattern: str, otherwise: Category = Category.UNKNOWN) -> Role:
    """A value that is harmless in some forms alone."""
    harmless = re.compile(pattern, re.DOTALL)

    def role(call: Invocation, value: str) -> None:
        if ANY in value or not harmless.fullmatch(value):
            call.report(otherwise, "value")

    return role


def _build_file(call: Invocation, path: str) -> None:
    ROLES["work"](call, path)
    if path in ("-", "/dev/stdin", PIPE) or call.text_written_to(path) is not None:
        call.run_unseen_code(Category.UNKNOWN)


def _module(call: Invocation, name: str) -> None:
    ROLES["work"](call, name)
    if name.startswith("data:"):
        call.report(Category.UNKNOWN, "inline_code")


def _pager(call: Invocation, argument: str) -> None:
    """less takes `+command` for keys to press."""
    ROLES["program" if argument.startswith("+") else "read"](call, argument)


ROLES: dict[str, Role] = {
    "text": lambda call, value: None,
    "folder": lambda call, value: None,  # Changes the folder, before any other role is applied.
    "expression": lambda call, value: check_value(call.inquiry, value),
    **{access.value: _path(access) for access in (Access.LOOK, Access.READ, Access.SEARCH)},
    **{access.value: _path(access, Category.EDIT) for access in (Access.WRITE, Access.WRITE_TREE)},
    **{access.value: _path(access, Category.DELETE) for access in (Access.DELETE, Access.DELETE_TREE)},
    "download": _path(Access.WRITE, Category.DOWNLOAD),
    "work": _mentioned(Access.WORK),
    "mention": _mentioned(Access.MENTION),
    "read_any": _mentioned(Access.READ),
    "glob": _glob,
    "program": _raises(Category.UNKNOWN, "runs_program"),
    "code": _raises(Category.UNKNOWN, "inline_code"),
    "package": _raises(Category.INSTALL, "package"),
    "shell": lambda call, code: call.run_shell(code),
    "setting": tasks.check_setting,
    "task": tasks.run_task_or_setting,
    "variable": _variable,
    "process": _process,
    "upload": _upload,
    "address": _address,
    "named": tasks.report_risks,
    "build_file": _build_file,
    "module": _module,
    "pager": _pager,
    "method": _only("(?i)GET|HEAD|OPTIONS", Category.PUSH),
    "date_format": _only(r"\+.*", Category.SYSTEM),
    "ps_flags": _only("[^e]*", Category.SECRETS),  # `e` shows each process's environment.
    "shell_option": _only("errexit|nounset|pipefail|xtrace"),
    "tmux_target": _only(r"[\w%@$:.=-]+", Category.GUARD),
    "tool_flags": _only(r"(?!.*(?:-extld|-extar|-linkmode|-tmpdir|profile|(?<!\S)-o\b|@)).*"),
    "cmake_setting": _only(
        r"(?!\w*(?:LAUNCHER|PROGRAM|COMMAND|INCLUDE|TOOLCHAIN|_RULE|COMPILER(?!=(?:gcc|g\+\+|clang)))).*"
    ),
    "sql": sql.check_statements,
    "git_setting": git.check_setting,
}
