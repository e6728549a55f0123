"""Judges a project's script or task by its name, which is all that a command shows of it."""

import re

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths.access import Access
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.script.environment import check_assignment
from sentinel.shared.policy.values import is_known

_WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_RISKY_WORDS = {
    Category.DEPLOY: _set("""
        deploy deployment redeploy undeploy publish unpublish release ship rollout promote upload push provision
        apply migrate rollback seed backfill restore sync send notify prod production staging live terraform
    """),
    Category.DELETE: _set("""
        delete remove rm rimraf drop dropdb reset wipe purge nuke destroy truncate flush prune erase teardown cleanup
        distclean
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
_JOINS = _set("and then")


def words_of(name: str) -> list[str]:
    """`db:dropAll` is db, drop and all."""
    return [word.lower() for word in _WORD.findall(name)]


def is_check(name: str) -> bool:
    """Whether it only tests something, so that its other words name the subject, as in `test_delete.py`."""
    words = words_of(name)
    return bool(words) and not _JOINS.intersection(words) and (words[0] in _CHECKS or words[-1] in ("test", "spec"))


def risks_in(name: str) -> list[Category]:
    words = set(words_of(name))
    if is_check(name) and not (words & {"deploy", "publish", "drop", "reset"} and words_of(name)[0] not in _CHECKS):
        return []
    if words & _BUILDS and not words & _JOINS:
        words -= _BUILD_FLAVOURS
    return [category for category, risky in _RISKY_WORDS.items() if words & risky]


def run_task(call: Invocation, name: str) -> None:
    words = set(words_of(name))
    heavy = bool(words & _HEAVY) and not words & _LIGHT and not any(word.startswith("--watch") for word in call.words)
    call.report(Category.BUILD if is_known(name) else Category.UNKNOWN, "task", heavy=heavy)
    report_risks(call, name)


def report_risks(call: Invocation, name: str) -> None:
    for category in risks_in(name):
        call.report(category, rule=f"task.{category}")


def check_setting(call: Invocation, assignment: str) -> None:
    name, _, value = assignment.partition("=")
    check_assignment(call.inquiry, name, value, call.scope.position, exported=True)


def run_task_or_setting(call: Invocation, argument: str) -> None:
    """A task runner's operand: the name of a task, or a variable for it."""
    name, equals, value = argument.partition("=")
    if not equals:
        run_task(call, argument)
        # Bazel's //package:target is no path.
        if "/" in argument and not argument.startswith("//"):
            call.touch(Access.WORK, argument)
        return
    check_setting(call, argument)
    report_risks(call, value)
    # make expands the value, and a recipe hands it to a shell.
    if not name.isidentifier() or re.search(r"[$`;&|<>\n]", value):
        call.report(Category.UNKNOWN, "variable")
