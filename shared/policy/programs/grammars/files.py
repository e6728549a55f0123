"""File utilities in which an operand's role depends on the others."""

import os
import re

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths.access import Access
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.programs.options import Arguments
from sentinel.shared.policy.programs.table import programs
from sentinel.shared.policy.values import ANY

_MODE = re.compile(r"[0-7]{1,4}|[ugoa]*[-+=][rwxXstugo]*(?:,[ugoa]*[-+=][rwxXstugo]*)*")
_OPENS_UP = re.compile(r"[2-7][0-7]{3}|[0-7]{2,3}[2367]|.*[+=]\w*s.*|(?:.*,)?[ug]*[oa][ugoa]*[+=]\w*w.*")


def copy(call: Invocation, parsed: Arguments) -> None:
    """cp, mv, ln and install."""
    sources, targets = parsed.operands, parsed.values("-t --target-directory")
    if call.name == "install" and parsed.has("-d --directory"):
        sources, targets = [], sources
    elif not targets:
        sources, targets = (sources[:-1], sources[-1:]) if len(sources) > 1 else (sources, ["."])
    for target in targets:
        copy_into(call, sources, target)
        if call.name == "mv" and target == "/dev/null":
            call.touch(Access.DELETE_TREE, *sources)
            call.report(Category.DELETE)
        # A later write through a link lands on its source, which is relative to the link's own folder.
        if call.name == "ln" or parsed.has("-s --symbolic-link -l --link"):
            call.touch(Access.WRITE, *(os.path.join(os.path.dirname(target), source) for source in sources))
            call.touch(Access.WRITE, *(sources if parsed.has("-r --relative") or not parsed.has("-s") else ()))
            call.inquiry.makes_links = True
    if call.name == "mv":
        call.touch(Access.WRITE_TREE, *sources)
    if sources == ["/dev/null"]:
        call.report(Category.DELETE, "empties")
    if any(_OPENS_UP.fullmatch(mode) for mode in parsed.values("-m --mode")):
        call.report(Category.SYSTEM, "mode")


def copy_into(call: Invocation, sources: list[str], target: str) -> None:
    call.touch(Access.SEARCH, *sources)
    call.touch(Access.WRITE, target)
    position = call.scope.position
    for source in sources:
        # The target may be a folder, in which the source keeps its name.
        inside = f"{target}/{os.path.basename(source.rstrip('/'))}".removesuffix("/..")
        if target != "/dev/null":
            call.touch(Access.WRITE, inside)
        if (text := call.text_written_to(source)) is not None:
            for real in (*position.resolve(target), *position.resolve(inside)):
                call.inquiry.note_written(real, text, appended=False)
        # A folder's contents may include settings and hooks.
        spills = source.endswith("/." if call.name == "cp" else ("/.", "/")) or "-T" in call.words
        if spills and call.name in ("cp", "rsync") and call.place.project in position.resolve(target):
            call.touch(Access.WRITE_TREE, target)


def chmod(call: Invocation, parsed: Arguments) -> None:
    # A mode such as -x reads as an option, so the first operand may already be a file.
    has_mode = bool(parsed.operands and _MODE.fullmatch(parsed.operands[0]))
    paths = parsed.operands[has_mode:]
    call.touch(Access.WRITE_TREE if parsed.has("-R --recursive") else Access.WRITE, *paths)
    if has_mode and (_OPENS_UP.fullmatch(parsed.operands[0]) or parsed.operands[0] == "000"):
        call.report(Category.SYSTEM, "mode")


def dd(call: Invocation, parsed: Arguments) -> None:
    for operand in parsed.operands:
        key, _, path = operand.partition("=")
        if key == "of":
            call.report(Category.EDIT)
        if key in ("if", "of") or ANY in key:
            call.touch(Access.READ if key == "if" else Access.WRITE, path or ANY)


def tar(call: Invocation, parsed: Arguments) -> None:
    first, *rest = call.arguments or ["-"]
    if not first.startswith("-"):
        _traditional_tar(call, first, rest)
        return
    archives = [archive for archive in parsed.values("-f --file") if archive != "-"]
    inside = call
    for folder in parsed.values("-C --directory"):
        inside = inside.inside(folder)
    if any(":" in archive for archive in archives):
        call.report(Category.NETWORK, "remote")
    if parsed.has("-c --create -r --append -u --update"):
        call.report(Category.EDIT, "create")
        call.touch(Access.WRITE, *archives)
        inside.touch(Access.SEARCH, *parsed.operands)
        return
    call.touch(Access.READ, *archives)
    if parsed.has("-O --to-stdout"):
        call.touch(Access.READ, *parsed.operands)
    elif parsed.has("-x --extract --get"):
        call.report(Category.EDIT, "extract")
        inside.touch(Access.WRITE, ".", *parsed.operands)
        if call.is_fed_by_network:
            call.report(Category.DOWNLOAD)


def _traditional_tar(call: Invocation, letters: str, rest: list[str]) -> None:
    """In `tar cfz out.tgz src`, each letter that takes a value takes the next word."""
    words = ["tar"]
    for letter in letters:
        words.append(f"-{letter}")
        if f"-{letter}" in programs()["tar"].roles and rest:
            words.append(rest.pop(0))
    call.run([*words, *rest])


def unzip(call: Invocation, parsed: Arguments) -> None:
    call.touch(Access.READ, *parsed.operands)
    lists = parsed.has("-l -t -v -p -Z")
    call.report(Category.READ if lists else Category.EDIT)
    if not lists:
        call.touch(Access.WRITE, *(parsed.values("-d") or ["."]))
