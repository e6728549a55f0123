"""Judges running a file: a project's script, or one from elsewhere."""

import os
import re

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths import zones
from sentinel.shared.policy.paths.access import PIPE, Access
from sentinel.shared.policy.paths.mentions import check_mentioned
from sentinel.shared.policy.programs import tasks
from sentinel.shared.policy.programs.foreign_code import skim
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.values import ANY

_OTHER_LANGUAGE = re.compile(r"#!(?!.*\b(?:ba|z|da|k)?sh\b)")
_REMOTE = re.compile(r"\w+://|npm:|jsr:")
_WORD_ARGUMENT = re.compile(r"-{0,2}[\w:=-]+")


def run_script_file(call: Invocation, path: str, arguments: list[str], *, shell: bool) -> None:
    """`shell` unless an interpreter of another language was named."""
    if path in ("-", "/dev/stdin", PIPE) or ANY in path:
        call.run_unseen_code(Category.OPAQUE if shell else Category.UNKNOWN)
        return
    if _REMOTE.match(path):
        call.report(Category.DOWNLOAD, "remote")
    call.touch(Access.READ, path)
    name = os.path.splitext(os.path.basename(path))[0]
    text = call.text_written_to(path)
    is_seen = shell and text is not None and not _OTHER_LANGUAGE.match(text)
    if text is not None and is_seen:
        call.run_shell(text, arguments)
    elif text is not None:
        skim(call, text, routine=True)
    for real in call.scope.position.resolve(path):
        # The agent's own script in a temp folder is routine. A program there may have come from anywhere.
        is_scratch = zones.in_workspace(real, call.place) and (is_seen or not shell)
        if not (is_scratch or zones.in_project(real, call.place)) or "/node_modules/" in real:
            call.report(Category.UNKNOWN, rule="script.foreign")
        folder = os.path.basename(os.path.dirname(real))
        if folder in ("deploy", "release", "migrations", "infra") and not tasks.is_check(name):
            call.report(Category.DEPLOY, rule="task.deploy")
    tasks.run_task(call, name, is_test_file=not shell and tasks.is_check(name))
    if name == "clean":
        call.report(Category.DELETE, rule="task.delete")
    pass_arguments(call, arguments, named_tasks=not tasks.is_check(name))
    # It may be a wrapper, as in `with-env.sh curl ...`.
    if len(arguments) > 1 and not tasks.is_check(name) and tasks.is_program(arguments[0]):
        call.run(arguments)


def pass_arguments(call: Invocation, arguments: list[str], *, named_tasks: bool) -> None:
    """Judges what a script is given. With `named_tasks`, a word may tell it what to do."""
    for argument in arguments:
        check_mentioned(call.inquiry, argument, call.scope.position)
        if named_tasks and _WORD_ARGUMENT.fullmatch(argument):
            tasks.report_risks(call, argument)
