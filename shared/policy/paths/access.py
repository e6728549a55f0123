"""Judges one use of one path."""

import os
from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct

from sentinel.shared.policy.inquiry import Inquiry
from sentinel.shared.policy.model import Category, Place
from sentinel.shared.policy.paths import sensitive, zones
from sentinel.shared.policy.values import ANY, NAME

PIPE = "/dev/fd/63"
"""Stands for the path that a process substitution expands to."""

_STREAMS = frozenset({"", "/dev/null", "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2", PIPE})
_MAX_PATH = 4096


class Access(StrEnum):
    LOOK = "look"
    """Only names, sizes and dates."""
    READ = "read"
    SEARCH = "search"
    """Reads everything below it."""
    MENTION = "mention"
    """Given to a program that is judged already, so that only a sensitive file makes it worse."""
    WORK = "work"
    """Given to a build tool or to git, which may read or write it."""
    WRITE = "write"
    WRITE_TREE = "write_tree"
    DELETE = "delete"
    DELETE_TREE = "delete_tree"


DELETES = (Access.DELETE, Access.DELETE_TREE)
CHANGES = (Access.WRITE, Access.WRITE_TREE, *DELETES)


class Position(Struct, frozen=True):
    """Where relative paths start."""

    folders: frozenset[str]
    """More than one after a `cd` that may have failed."""
    confirmed: bool

    @classmethod
    def of(cls, place: Place) -> "Position":
        return cls(frozenset({place.cwd}), place.cwd_confirmed)

    def join(self, path: str) -> list[str]:
        """Every absolute spelling that `path` may have, not yet normalised."""
        if len(path) > _MAX_PATH:
            return [ANY]
        return [path] if path.startswith(("/", ANY)) else [f"{folder}/{path}" for folder in sorted(self.folders)]

    def resolve(self, path: str) -> list[str]:
        return [ANY if ANY in spelling else os.path.realpath(spelling) for spelling in self.join(path)]

    def enter(self, path: str) -> "Position":
        return Position(frozenset(self.resolve(path)), self.confirmed or path.startswith("/"))


def is_stream(path: str) -> bool:
    """Whether writing to `path` keeps no file."""
    return path in _STREAMS


def is_socket(path: str) -> bool:
    """Whether bash would open a connection for a redirect to `path`."""
    return path.startswith(("/dev/tcp/", "/dev/udp/"))


def check(inquiry: Inquiry, access: Access, path: str, position: Position) -> None:
    """Reports whatever makes this use of `path` more than routine."""
    if is_stream(path) and access not in DELETES:
        return
    # A variable that holds a listing stands for any one of its lines.
    for line in path.split("\n") if NAME in path else [path]:
        inquiry.spend()
        # Many programs expand a tilde that the shell left alone.
        line = inquiry.place.home + line[1:] if line == "~" or line.startswith("~/") else line
        if inquiry.path_listener:
            inquiry.path_listener(access, line, position)
        # Where `..` leads depends on links, and one that this call makes is not there to be followed yet.
        is_unclear = inquiry.makes_links and ".." in line.split("/")[1:]
        for spelling in position.join(ANY if is_unclear else line):
            for category, rule in _objections(access, spelling, inquiry.place):
                inquiry.report(category, rule, line)
        if not position.confirmed and not line.startswith("/") and access in CHANGES:
            inquiry.report(Category.OUTSIDE, "path.unconfirmed_folder", line)


def _objections(access: Access, spelling: str, place: Place) -> Iterator[tuple[Category, str]]:
    placed = ANY not in spelling
    written = os.path.normpath("/" + spelling.replace(ANY, NAME).lstrip("/"))
    # /proc/self would resolve to this process, not the agent's.
    real = os.path.realpath(spelling) if placed and not written.startswith("/proc/") else written
    names = {_telling_part(path, place) for path in (written, real)}

    if is_socket(written):
        yield Category.DOWNLOAD, "path.socket"
    if access is Access.LOOK:
        if any(sensitive.in_secret_store(name) for name in names) and not zones.in_project(real, place):
            yield Category.SECRETS, "secrets.list"
    elif any(sensitive.is_secret(name) for name in names):
        yield Category.SECRETS, "secrets.write" if access in CHANGES else "secrets.read"

    if access in (Access.READ, Access.SEARCH):
        if not placed and not sensitive.is_source_code(spelling):
            yield Category.UNKNOWN, "path.computed"
        elif zones.is_disk(real):
            yield Category.SYSTEM, "path.disk"
        elif access is Access.SEARCH and sensitive.holds_secrets(real, place.home):
            yield Category.SECRETS, "secrets.read"
    elif access is not Access.LOOK:
        if any(map(sensitive.is_guarded, names)) or (access in CHANGES and sensitive.is_linked_setting(real, place)):
            yield Category.GUARD, "path.guarded"
        if access is Access.MENTION:
            return
        if not placed:
            yield Category.OUTSIDE, "path.computed"
            # With the variable unset, `rm -rf "$DIR"/*` empties the root.
            if access is Access.DELETE_TREE and spelling == f"{ANY}/*":
                yield Category.DANGEROUS, "path.vital_folder"
            return
        yield from _losses(access, real, place)
        if not zones.in_workspace(real, place):
            yield Category.OUTSIDE, "path.outside"


def _telling_part(path: str, place: Place) -> str:
    """Agents keep worktrees in their own settings folders, which does not make every file there a setting."""
    project = place.project or ""
    return path[len(project) :] if "/worktrees/" in project and zones.in_project(path, place) else path


def _losses(access: Access, path: str, place: Place) -> Iterator[tuple[Category, str]]:
    if access is not Access.WORK and zones.is_vital_file(path):
        yield Category.DANGEROUS, "path.vital_file"
    elif access is Access.WRITE_TREE and zones.is_vital_folder(path, place):
        is_project = zones.in_project(path, place)
        yield (Category.GUARD, "path.whole_project") if is_project else (Category.DANGEROUS, "path.vital_folder")
    elif access is Access.WRITE_TREE and path.removesuffix("/*") in place.temp:
        yield Category.OUTSIDE, "path.whole_temp"
    elif access is Access.DELETE_TREE:
        is_key_store = os.path.dirname(path) == place.home and sensitive.in_secret_store(path)
        if zones.is_vital_folder(path, place) or is_key_store:
            yield Category.DANGEROUS, "path.vital_folder"
        elif path.removesuffix("/*").removesuffix("/objects") == f"{place.project}/.git":
            yield Category.RESET, "path.repository"
