"""Interpreters: a script file is judged by its place and name, and inline code is not read."""

import os
import re

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths.access import Access
from sentinel.shared.policy.programs import tasks
from sentinel.shared.policy.programs.foreign_code import skim
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.programs.options import Arguments
from sentinel.shared.policy.programs.scripts import pass_arguments, run_script_file
from sentinel.shared.policy.programs.table import find_program
from sentinel.shared.policy.values import is_known

_IS_A_PROGRAM = re.compile(r"(?:^|/)(?:manage\.py|setup\.py|artisan|node_modules/\.bin/[\w-]+)$")
# One substitution that evaluates nothing: no `e` flag, no code block, and no variable but a numbered group.
_PERL_SUBSTITUTION = re.compile(
    r"s([/|#,!])(?:(?>(?:\\[^c]|\$\d(?![\[{-])|\$(?=\1)|(?!\1|\(\?\??\{|\(\*\{)[^\\$@])*)\1){2}[gimsx]*;?"
)


def interpreter(call: Invocation, parsed: Arguments) -> None:
    entry = find_program(call.name.partition(".")[0])
    inline = [code for name, code in parsed.options if code is not None and entry and entry.roles.get(name) == "code"]
    script, *arguments = parsed.operands or ["-"]
    only_parses = parsed.has("-l" if call.name.startswith("php") else "-c --check") and call.name != "deno.run"
    if inline:
        skim(call, "\n".join(inline), routine=False)
    elif call.arguments in (["-v"], ["-V"]):
        call.report(Category.READ, "help")
    elif only_parses or parsed.has("--test"):
        call.report(Category.BUILD, "check", heavy=parsed.has("--test") and not parsed.has("--watch"))
        pass_arguments(call, parsed.operands, named_tasks=False)
    elif script == "-":
        skim(call, call.input.text, routine=False)
    elif _IS_A_PROGRAM.search(script):
        call.run([os.path.join(".", script), *arguments])
    else:
        run_script_file(call, script, arguments, shell=False)


def python(call: Invocation, parsed: Arguments) -> None:
    modules = parsed.values("-m")
    if not modules:
        interpreter(call, parsed)
        return
    module, entry = modules[0], find_program(modules[0])
    package = module.partition(".")[0]
    if package == "sentinel":
        call.report(Category.GUARD, "module")
    elif entry and entry.family == "python":
        call.run([module, *parsed.operands])
    elif _is_project_package(call, package):
        tasks.run_task(call, module.rpartition(".")[2])
        pass_arguments(call, parsed.operands, named_tasks=True)
    else:
        call.report(Category.UNKNOWN, "module")


def _is_project_package(call: Invocation, package: str) -> bool:
    if not package.isidentifier():
        return False
    paths = (package, f"{package}.py", f"src/{package}")
    return any(os.path.exists(spelling) for path in paths for spelling in call.scope.position.join(path))


def perl(call: Invocation, parsed: Arguments) -> None:
    """`perl -pi -e s/a/b/` is sed by another name."""
    code = parsed.values("-e -E")
    # Perl opens these files with the two-argument open, which runs a name that ends in a pipe.
    plain_files = not any(re.search(r"[|<>]", path) for path in parsed.operands)
    if code and plain_files and all(is_known(line) and _PERL_SUBSTITUTION.fullmatch(line) for line in code):
        in_place = any(name == "-i" for name, _ in parsed.options)
        call.report(Category.EDIT if in_place else Category.READ, "substitution")
        call.touch(Access.WRITE if in_place else Access.READ, *parsed.operands)
        if any(not re.fullmatch(r"[.~]\w*", suffix) for suffix in parsed.values("-i")):
            call.report(Category.UNKNOWN, "option")
    elif code:
        skim(call, "\n".join(code), routine=False)
    else:
        interpreter(call, parsed)
