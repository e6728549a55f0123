"""Programs whose output can be foreseen, which matters where it becomes an argument or a script."""

import os
import re

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths.access import Access, is_stream
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.programs.options import Arguments
from sentinel.shared.policy.script.expansion import current_folder
from sentinel.shared.policy.values import ANY, NAME, is_known


def echo(call: Invocation, parsed: Arguments) -> str | None:
    text = " ".join(call.arguments)
    # Shells differ on escapes and options.
    return None if "\\" in text or re.match(r"-[neE]*(?: |$)", text) else f"{text}\n"


def printf(call: Invocation, parsed: Arguments) -> str | None:
    template, *values = call.arguments or [""]
    # With -v or %n it assigns to a variable.
    if template.startswith(("-v", ANY)) or "%n" in template:
        call.report(Category.OPAQUE, "assigns")
    template = template.replace("\\n", "\n")
    if template in ("%s", "%s\n"):
        return "".join(value + template[2:] for value in values)
    return None if "%" in template or "\\" in template or template.startswith("-") else template


def concatenate(call: Invocation, parsed: Arguments) -> str | None:
    call.touch(Access.READ, *parsed.operands)
    return None if call.arguments else call.input.text


def tee(call: Invocation, parsed: Arguments) -> str:
    files = [path for path in parsed.operands if not is_stream(path)]
    call.report(Category.EDIT if files else Category.READ)
    call.touch(Access.WRITE, *files)
    for path in files:
        for real in call.scope.position.resolve(path):
            call.inquiry.note_written(real, call.input.text, appended=parsed.has("-a --append"))
    if files and call.is_fed_by_network:
        call.report(Category.DOWNLOAD)
    return call.input.text


def pwd(call: Invocation, parsed: Arguments) -> str:
    return f"{current_folder(call.scope)}\n"


def dirname(call: Invocation, parsed: Arguments) -> str | None:
    if len(call.arguments) != 1 or ANY in call.arguments[0]:
        return None
    paths = call.arguments[0].split("\n")
    return "".join(f"{os.path.dirname(path.rstrip('/') or '/') or '.'}\n" for path in paths)


def basename(call: Invocation, parsed: Arguments) -> str | None:
    if parsed.options or not parsed.operands or not all(map(is_known, parsed.operands[1:])):
        return None
    path, suffix, *_ = [*parsed.operands, ""]
    return None if ANY in path else f"{os.path.basename(path.rstrip('/')).removesuffix(suffix) or '/'}\n"


def realpath(call: Invocation, parsed: Arguments) -> str | None:
    call.touch(Access.LOOK, *parsed.operands)
    resolves = [name for name, _ in parsed.options] == (["-f"] if call.name == "readlink" else [])
    if not resolves or len(parsed.operands) != 1 or not call.scope.position.confirmed:
        return None
    real, *others = call.scope.position.resolve(parsed.operands[0])
    return None if others else f"{real}\n"


def mktemp(call: Invocation, parsed: Arguments) -> str:
    template = parsed.operands[0] if parsed.operands else ""
    in_temp = not template or any(name in ("-t", "--tmpdir") for name, _ in parsed.options)
    temp = call.scope.variables.get("TMPDIR") or call.environment.get("TMPDIR") or (*call.place.temp, ANY)[0]
    folder = (parsed.values("-p --tmpdir") or [temp if in_temp else ""])[-1]
    path = os.path.join(folder, template + NAME)
    call.touch(Access.WRITE, path)
    return f"{path}\n"


def list_files(call: Invocation, parsed: Arguments) -> str | None:
    call.touch(Access.LOOK, *(parsed.operands or ["."]))
    if any(name not in ("-1", "-t", "-r", "-d", "-S") for name, _ in parsed.options):
        return None
    # An operand is printed as it is if it is a file, and its entries' names if it is a folder.
    return "".join(f"{path}/{NAME}/..\n" for path in parsed.operands) + f"{NAME}\n"


def go_env(call: Invocation, parsed: Arguments) -> str | None:
    """Go's folders are somewhere outside the project, which is all that matters about them."""
    is_folder = call.arguments[1:] in (["GOPATH"], ["GOROOT"], ["GOMODCACHE"], ["GOCACHE"])
    return f"{call.place.home}/go/{NAME}\n" if is_folder else None
