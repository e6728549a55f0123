"""Package managers that run a project's script, a dependency's program, or one that they first fetch."""

import re

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.programs import tasks
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.programs.options import Arguments
from sentinel.shared.policy.programs.scripts import pass_arguments, run_script_file
from sentinel.shared.policy.programs.table import find_program
from sentinel.shared.policy.values import NAME, is_known

_LIGHT_GOAL = re.compile(r"(?i)run$|dev$|^(?:clean|tasks|help|projects|properties)$|dependenc|spotless|lint|format")
_FORMATS = re.compile(r"spotless:?[aA]pply$")
_RUNS_ANYTHING = re.compile(r"[\s;]|^(?:eval|shell|console)$")
_ROUTINE_MAVEN_GOAL = re.compile(
    r"(?:spotless|checkstyle|pmd|spotbugs|jacoco|surefire|failsafe|compiler|javadoc|fmt):[\w-]+"
    r"|dependency:(?:tree|list|analyze)|spring-boot:run|quarkus:dev|help:effective-pom"
)


def npx(call: Invocation, parsed: Arguments) -> None:
    """A usual development tool is taken to be installed. Anything else would be fetched."""
    if not parsed.operands:
        call.report(Category.UNKNOWN)
        return
    package, *arguments = parsed.operands
    name = package[0] + package[1:].partition("@")[0] if package else package
    entry = find_program(name)
    if name != package or not entry or entry.family != "node":
        call.report(Category.INSTALL)
    if entry:
        call.run([name, *arguments])


def package_script(call: Invocation, parsed: Arguments) -> None:
    """`npm run x`. yarn, pnpm and bun fall back on a dependency's program of that name."""
    if not parsed.operands:
        installs = call.name == "yarn" and not parsed.has("-v")
        call.report(Category.INSTALL if installs else Category.READ, heavy=installs)
        return
    name, *arguments = parsed.operands
    is_npm = call.name.startswith("npm")
    if name == "env" or (not is_npm and tasks.is_program(name)):
        call.run([name, *(argument for argument in arguments if argument != "--")])
    elif call.name.startswith("bun") and ("/" in name or "." in name):
        run_script_file(call, name, arguments, shell=False)
    else:
        tasks.run_task(call, name)
        pass_arguments(call, arguments, named_tasks=not tasks.is_check(name))
        # npm reads its own options after the script's name too.
        own = arguments[: arguments.index("--")] if "--" in arguments else arguments
        if any(argument.startswith(("--script-", "--node-o", "--userc", "--shell")) for argument in own):
            call.report(Category.UNKNOWN, "runs_program")


def go_run(call: Invocation, parsed: Arguments) -> None:
    package, *arguments = parsed.operands or ["."]
    host, slash, _ = package.partition("/")
    if "@" in package or (slash and "." in host.strip(".")):
        call.report(Category.INSTALL)
    elif package.startswith("cmd/"):
        call.report(Category.UNKNOWN, "toolchain")
    run_script_file(call, package.rstrip("/"), arguments, shell=False)


def yarn_workspace(call: Invocation, parsed: Arguments) -> None:
    call.run(["yarn", *parsed.operands[1:]])


def environment_run(call: Invocation, parsed: Arguments) -> str | None:
    """`uv run` and its kin take a program, a Python file or a module."""
    words = [*(word for module in parsed.values("-m") for word in ("-m", module)), *parsed.operands] or ["-"]
    if words[0] in ("-", "-m") or words[0].endswith(".py"):
        return call.run(["python", *words])
    if tasks.is_check(words[0]) and words[0].isalpha() and not call.name.startswith(("uv", "poetry")):
        tasks.run_task(call, words[0])
        pass_arguments(call, words[1:], named_tasks=False)
        return None
    return call.run(words)


def after_separator(call: Invocation, parsed: Arguments) -> str | None:
    """`mise exec TOOLS -- COMMAND`, which installs the tools that it names."""
    if parsed.separator != 0:
        call.report(Category.INSTALL)
    return call.run(parsed.operands[parsed.separator or 0 :])


def cargo_run(call: Invocation, parsed: Arguments) -> None:
    pass_arguments(call, parsed.operands, named_tasks=True)


def make(call: Invocation, parsed: Arguments) -> None:
    # A lone number belongs to the -j before it.
    operands = [operand for operand in parsed.operands if not operand.isdigit() and operand != NAME]
    for operand in operands:
        tasks.run_task_or_setting(call, operand)
    if all("=" in operand for operand in operands):
        call.report(Category.BUILD, heavy=not parsed.has("-n --dry-run"))


def build_goals(call: Invocation, parsed: Arguments) -> None:
    """Maven, Gradle and sbt. Their goals compile first, so all are heavy but those that serve or only list."""
    for goal in parsed.operands:
        call.report(Category.BUILD, heavy=not _LIGHT_GOAL.search(goal) and not parsed.has("-t --continuous"))
        if not _FORMATS.search(goal):
            tasks.report_risks(call, goal)
        is_plugin = call.name.startswith("mvn") and ":" in goal and not _ROUTINE_MAVEN_GOAL.fullmatch(goal)
        if is_plugin or not is_known(goal) or _RUNS_ANYTHING.search(goal):
            call.report(Category.UNKNOWN, "goal")
    for option in parsed.unlisted:
        if option.startswith("--") and not option.startswith(("--no-", "--stop")):
            tasks.report_risks(call, option)
    if not parsed.operands:
        call.report(Category.BUILD)


def java(call: Invocation, parsed: Arguments) -> None:
    words = [*parsed.values("-jar"), *parsed.operands]
    if words:
        run_script_file(call, words[0], words[1:], shell=False)
    else:
        call.report(Category.READ, "help")
