"""Programs that search folders, and whose listings other commands go on to use."""

import os
import re
from collections.abc import Iterator
from itertools import takewhile

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths import sensitive, zones
from sentinel.shared.policy.paths.access import Access
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.programs.options import Arguments
from sentinel.shared.policy.values import ANY, NAME, is_listing

_NAME_TESTS = ("-name", "-iname")
_PATH_TESTS = ("-path", "-ipath", "-wholename", "-iwholename", "-regex", "-iregex")
_OTHER_TESTS = re.compile(
    r"-(?:x?type|m(?:ax|in)depth|[amcB](?:time|min|newer)|newer\w{0,2}|size|perm|user|group|[ug]id|links|inum"
    r"|samefile|i?lname|fstype|regextype|used|printf)"
)
_FLAGS = re.compile(
    r"[()!,]|-(?:not|a|and|o|or|print0?|ls|prune|quit|empty|depth|true|false|readable|writable|executable|xdev|mount"
    r"|follow|daystart|noleaf|nouser|nogroup)"
)
_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_WRITES = ("-fprint", "-fprint0", "-fls", "-fprintf")


def listing(call: Invocation, folders: list[str], patterns: list[str], *, enters_git: bool) -> list[str]:
    """Stand-ins for the files that a search of `folders` may come up with."""
    found = []
    for folder in folders:
        reals = call.scope.position.resolve(folder)
        if any(sensitive.holds_secrets(real, call.place.home) for real in reals):
            found += [f"{ANY}/{pattern}" for pattern in patterns or [NAME]]
            continue
        hidden = [name for pattern in patterns for name in sensitive.hidden_names_matching(pattern)]
        # `*secret*` asks for secrets as plainly as `secret` does.
        bare = [pattern.strip("*") for pattern in patterns if sensitive.is_secret("/" + pattern.strip("*"))]
        found += [f"{folder}/{NAME}/{name}" for name in (*patterns, *hidden, *bare)] or [f"{folder}/{NAME}"]
        if enters_git and call.place.project in reals and set(patterns) <= {"*"}:
            found.append(f"{folder}/.git/{NAME}")
    return found


def find(call: Invocation, parsed: Arguments) -> str | None:
    words = list(call.arguments)
    while words and words[0] in ("-H", "-L", "-P", "-E", "-x", "--"):
        del words[0]
    folders = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), words))
    patterns, commands, narrowed = _read_expression(call, iter(words[len(folders) :]))
    folders = folders or ["."]
    call.touch(Access.LOOK, *folders)
    if any(folder.startswith(ANY) for folder in folders):
        call.report(Category.UNKNOWN, "option")
    _report_search_for_secrets(call, folders, patterns)
    found = listing(call, folders, patterns, enters_git=not any(".git" in word for word in words))
    if "-delete" in words or any(command[:1] == ["rm"] for command in commands):
        call.report(Category.DELETE, "delete")
        for folder in folders:
            reals = call.scope.position.resolve(folder)
            # An age or a size narrows a clean-up in the workspace. Elsewhere it still takes nearly everything.
            is_cleanup = narrowed and all(zones.in_workspace(real, call.place) for real in reals)
            is_named = bool(set(patterns) - {"*"}) and "/" not in reals
            call.touch(Access.DELETE if is_cleanup or is_named else Access.DELETE_TREE, folder)
    for command in commands:
        for path in found:
            call.run([word.replace("{}", path) for word in command])
    return None if commands or {"-printf", "-ls"} & set(words) else "".join(f"{path}\n" for path in found)


def _read_expression(call: Invocation, words: Iterator[str]) -> tuple[list[str], list[list[str]], bool]:
    """The names looked for, the commands to run, and whether anything narrows the search."""
    patterns: list[str] = []
    commands, narrowed, previous = [], False, ""
    for word in words:
        if word in _NAME_TESTS or word in _PATH_TESTS:
            pattern, narrowed = next(words, ""), True
            if previous not in ("!", "-not"):
                patterns.append(os.path.basename(pattern) or "*")
        elif _OTHER_TESTS.fullmatch(word):
            narrowed = narrowed or not word.endswith(("type", "depth"))
            next(words, None)
        elif word in _RUNS:
            commands.append(_command(words))
            # These run beside each match, so the command's other paths start from there.
            if word.endswith("dir") and any(".." in part for part in commands[-1]):
                call.report(Category.UNKNOWN, "execdir")
        elif word in _WRITES:
            call.report(Category.EDIT, "output")
            call.touch(Access.WRITE, next(words, ANY))
        elif word == "-empty":
            narrowed = True
        elif word != "-delete" and not _FLAGS.fullmatch(word):
            call.report(Category.UNKNOWN, "option")
        previous = word
    return patterns, commands, narrowed


def _command(words: Iterator[str]) -> list[str]:
    command: list[str] = []
    for word in words:
        if word == ";" or (word == "+" and command[-1:] == ["{}"]):
            break
        command.append(word)
    return command


def _report_search_for_secrets(call: Invocation, folders: list[str], patterns: list[str]) -> None:
    if any(sensitive.is_secret(f"/{pattern}") for pattern in patterns if pattern != ".*"):
        reals = [real for folder in folders for real in call.scope.position.resolve(folder)]
        if not all(zones.in_workspace(real, call.place) for real in reals):
            call.report(Category.SECRETS, rule="secrets.list")


def fd(call: Invocation, parsed: Arguments) -> str | None:
    folders = parsed.operands[1:] or ["."]
    call.touch(Access.LOOK, *folders)
    if parsed.has("-H --hidden -u --unrestricted -I --no-ignore --format"):
        return None
    return "".join(f"{path}\n" for path in listing(call, folders, [], enters_git=False))


def grep(call: Invocation, parsed: Arguments) -> str | None:
    has_pattern = any(name in ("-e", "--regexp", "-f", "--file", "--files") for name, _ in parsed.options)
    paths = parsed.operands if has_pattern else parsed.operands[1:]
    is_classic = call.name.endswith("grep") and "." not in call.name
    recursive = not is_classic or parsed.has("-r -R --recursive --dereference-recursive -d --directories")
    call.touch(Access.SEARCH if recursive else Access.READ, *(paths or ["."] * recursive))
    if parsed.has("-l -L --files-with-matches --files-without-match --files"):
        patterns = [os.path.basename(glob) for glob in parsed.values("--include -g --glob") if glob[:1] != "!"]
        enters_git = is_classic and ".git" not in parsed.values("--exclude-dir")
        found = listing(call, paths or ["."], patterns, enters_git=enters_git)
        return "".join(f"{path}\n" for path in found)
    if parsed.has("-c --count") and len(paths) <= 1:
        return f"{NAME}\n"
    keeps_lines = not paths and not parsed.has("-o --only-matching --replace") and is_listing(call.input.text)
    return call.input.text if keeps_lines else None
