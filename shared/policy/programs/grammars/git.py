"""The git commands in which an operand decides between routine work and lost work."""

import os
import re

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths import zones
from sentinel.shared.policy.paths.access import Access
from sentinel.shared.policy.place import ancestry
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.programs.options import Arguments
from sentinel.shared.policy.values import ANY, NAME

_HARMLESS_SETTING = re.compile(
    r"(?:color\.[\w.]+|advice\.\w+|user\.(?:name|email)|init\.defaultbranch|core\.(?:quotepath|abbrev|autocrlf|filemode)"
    r"|diff\.(?:renames|renamelimit|algorithm|noprefix|context)|log\.(?:date|decorate)|merge\.conflictstyle"
    r"|(?:commit|tag)\.gpgsign|status\.\w+|gc\.auto)(?:=.*)?|(?:core\.pager|pager\.\w+)=(?:cat|false|)"
    r"|(?:core|sequence)\.editor=(?:true|:)",
    re.IGNORECASE,
)
_LOOKS_LIKE_A_FILE = re.compile(
    r"^[.:/]|/$|[*?\[]|\.[A-Za-z][A-Za-z0-9]+$|\.[ch]$|(?:Make|Docker|Gem)file$|^(?:LICENSE|README)$"
)
_LISTS_BRANCHES = "-l --list -a --all -r --remotes --contains --no-contains --merged --no-merged --points-at"


def check_setting(call: Invocation, setting: str) -> None:
    """`git -c`: many settings name a program to run, or switch hooks off."""
    if not _HARMLESS_SETTING.fullmatch(setting):
        call.report(Category.GUARD, "setting")
        name, _, value = setting.partition("=")
        if name.startswith("alias.") and value.startswith("!"):
            call.run_shell(value[1:])


def push(call: Invocation, parsed: Arguments) -> None:
    if any(refspec.startswith(("+", ":")) and refspec != ":" for refspec in parsed.operands):
        call.report(Category.FORCE_PUSH, "refspec")


def refspecs(call: Invocation, parsed: Arguments) -> None:
    """A fetch with `+source:branch` overwrites a local branch."""
    if any(re.match(r"\+.*:(?!refs/remotes/)", refspec) for refspec in parsed.operands):
        call.report(Category.RESET, "refspec")


def branch(call: Invocation, parsed: Arguments) -> None:
    forced = parsed.has("-f --force")
    if parsed.has("-d --delete"):
        call.report(Category.RESET if forced else Category.DELETE, "delete")
    elif forced:
        call.report(Category.RESET, "force")
    else:
        changes = parsed.operands or parsed.has("-u --set-upstream-to --unset-upstream")
        lists = parsed.has(_LISTS_BRANCHES) and not parsed.has("-m --move -c --copy")
        call.report(Category.GIT if changes and not lists else Category.READ)


def checkout(call: Invocation, parsed: Arguments) -> None:
    """With a branch it switches, which git refuses if work would be lost. With paths it overwrites them."""
    operands = parsed.operands
    if parsed.separator is not None:
        has_paths = len(operands) > parsed.separator
    else:
        creates = any(name in ("-b", "-B", "--orphan") for name, _ in parsed.options)
        has_paths = len(operands) > 1 or (not creates and any(_is_file(call, operand) for operand in operands))
    if has_paths and parsed.has("--ours --theirs"):
        call.report(Category.DELETE, "side")
    elif has_paths:
        call.report(Category.RESET, "paths")
    elif any(NAME in operand for operand in operands):
        call.report(Category.UNKNOWN, "computed")


def _is_file(call: Invocation, operand: str) -> bool:
    """A file that was deleted is not there to be found, so its name has to tell."""
    return bool(_LOOKS_LIKE_A_FILE.search(operand)) or any(map(os.path.lexists, call.scope.position.join(operand)))


def restore(call: Invocation, parsed: Arguments) -> None:
    only_unstages = parsed.has("-S --staged") and not parsed.has("-W --worktree") and not parsed.unlisted
    call.report(Category.GIT if only_unstages else Category.RESET)


def unstash(call: Invocation, parsed: Arguments) -> None:
    """Worktrees share one stash, so its newest entry may be another agent's."""
    if any(zones.has_several_worktrees(folder) for folder in call.scope.position.folders if ANY not in folder):
        call.report(Category.OUTSIDE, "shared")


def config(call: Invocation, parsed: Arguments) -> None:
    operands = parsed.operands
    reads = parsed.has("--get --get-all --get-regexp --get-urlmatch -l --list") or operands[:1] in (["get"], ["list"])
    is_lookup = len(operands) == 1 and "." in operands[0]
    call.report(Category.READ if reads or is_lookup else Category.GUARD)
    if any(re.search(r"token|password|extraheader", operand, re.IGNORECASE) for operand in operands):
        call.report(Category.SECRETS)


def rev_parse(call: Invocation, parsed: Arguments) -> str | None:
    position = call.scope.position
    if call.arguments[-2:] == ["rev-parse", "--show-toplevel"]:
        if not position.confirmed or len(position.folders) > 1 or ANY in position.folders:
            return None
        (folder,) = position.folders
        roots = (root for root in ancestry(folder) if root == call.place.project or os.path.lexists(f"{root}/.git"))
        return f"{next(roots, ANY)}\n"
    # It echoes what it cannot resolve, so only revisions give names.
    plain = all(name in ("--short", "--abbrev-ref", "--verify", "-q", "--quiet") for name, _ in parsed.options)
    return f"{NAME}\n" if plain and not any(_is_file(call, operand) for operand in parsed.operands) else None


def history(call: Invocation, parsed: Arguments) -> str | None:
    """log, show and diff print the files that they are given, also as `revision:path`."""
    access = Access.SEARCH if parsed.has("--no-index") else Access.READ
    for operand in parsed.operands:
        if not operand.startswith((":!", ":^", ":(exclude")):
            call.touch(access, operand, operand.rpartition(":")[2])
    prints_names = parsed.has("--name-only --count") or call.name == "git.rev-list"
    is_hash = parsed.values("--format --pretty") in (["%H"], ["%h"], ["format:%H"], ["format:%h"])
    return f"{NAME}\n" if prints_names or (is_hash and call.name == "git.log") else None


def tracked_files(call: Invocation, parsed: Arguments) -> str | None:
    if parsed.has("-i --ignored --format") or (parsed.has("-o --others") and not parsed.has("--exclude-standard")):
        return None
    return "".join(f"{NAME}/{pattern}\n" for pattern in parsed.operands) or f"{NAME}\n"
