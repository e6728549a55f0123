"""Judges a project's script or task by its name, which is all that a command shows of it."""

import re

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths.access import Access
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.programs.table import find_program
from sentinel.shared.policy.script.environment import check_assignment
from sentinel.shared.policy.values import is_known

_WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_RISKY_WORDS = {
    Category.DEPLOY: _set("""
        deploy deployment redeploy undeploy publish unpublish release ship rollout promote upload push provision
        apply migrate rollback seed backfill restore sync send notify prod production staging live terraform
        flyway liquibase jib
    """),
    Category.DELETE: _set("""
        delete remove rm rimraf drop dropdb reset wipe purge nuke destroy truncate flush prune erase teardown cleanup
        distclean eject
    """),
    Category.INSTALL: _set("install reinstall postinstall uninstall bootstrap setup deps upgrade"),
    Category.DOWNLOAD: _set("download fetch"),
    Category.SECRETS: _set("secret secrets credentials rotate decrypt"),
    Category.SYSTEM: _set("sudo kill stop restart reboot shutdown ssh up down"),
}
_CHECKS = _set("test tests runtests spec lint check verify validate typecheck repro reproduce debug bench benchmark")
_BUILDS = _set("build compile assemble bundle")
_BUILD_FLAVOURS = _set("release prod production staging")
_HEAVY = _BUILDS | _set("""
    test tests runtests spec e2e integration unit coverage cov bench benchmark ci all check verify package dist
    release install reinstall
""")
_LIGHT = _set("watch dev serve server start preview lint format fmt clean")
_CHORES = _set("help list info version print show run logs status")
_USUAL_TASKS = _set("test watch build coverage fmt size type init help")
_BUILDERS = _set("make gmake ninja")
_JOINS = _set("and then")


def words_of(name: str) -> list[str]:
    """`db:dropAll` is db, drop and all."""
    return [word.lower() for word in _WORD.findall(name)]


def is_program(word: str) -> bool:
    """Whether a word that could name a task or a program more likely names the program."""
    return word not in _USUAL_TASKS and find_program(word) is not None


def is_check(name: str) -> bool:
    """Whether it only tests something, so that its arguments name the subject."""
    words = words_of(name)
    return bool(words) and not _JOINS.intersection(words) and (words[0] in _CHECKS or words[-1] in ("test", "spec"))


def report_risks(call: Invocation, name: str) -> None:
    words = set(words_of(name))
    if words & _BUILDS and not words & _JOINS:
        words -= _BUILD_FLAVOURS
    for category, risky in _RISKY_WORDS.items():
        if words & risky:
            call.report(category, rule=f"task.{category}")


def run_task(call: Invocation, name: str, *, is_test_file: bool = False, builds: bool = False) -> None:
    """A test file's name tells what it tests, as in `test_delete.py`, and not what it does.

    `builds` is for a runner whose tasks are builds unless their names say otherwise.
    """
    words = set(words_of(name))
    watches = any(word.startswith("--watch") for word in call.words)
    heavy = bool(words & _HEAVY or (builds and not words & _CHORES)) and not words & _LIGHT and not watches
    call.report(Category.BUILD if is_known(name) else Category.UNKNOWN, "task", heavy=heavy)
    if not is_test_file:
        report_risks(call, name)
    settings = (call.scope.variables | call.environment).items()
    if not words & _BUILDS and any(key.isupper() and value in ("prod", "production") for key, value in settings):
        call.report(Category.DEPLOY, rule="task.production")


def check_setting(call: Invocation, assignment: str) -> None:
    name, _, value = assignment.partition("=")
    check_assignment(call.inquiry, name, value, call.scope.position, exported=True)


def run_task_or_setting(call: Invocation, argument: str) -> None:
    """A task runner's operand: the name of a task, or a variable for it."""
    name, equals, value = argument.partition("=")
    # The runner pastes its arguments into recipes, which a shell then reads.
    if re.search(r"[$`;&|<>\n]", argument) or (equals and not name.isidentifier()):
        call.report(Category.UNKNOWN, "variable")
    if equals:
        check_setting(call, argument)
        report_risks(call, value)
        if " " in value and find_program(value.partition(" ")[0]):
            call.run(value.split())
    else:
        run_task(call, argument, builds=call.name in _BUILDERS)
        # Bazel's //package:target is no path.
        if "/" in argument and not argument.startswith("//"):
            call.touch(Access.WORK, argument)
