"""Loads the tables that say what programs do.

A key names programs and their subcommands, with `|` between alternatives: `"npm|pnpm install|i"`.
Its value is a `Program`, or just a category. Lists of options and of roles are strings split at blanks.
"""

import re
import sys
import tomllib
from collections.abc import Hashable, Mapping
from functools import cache
from importlib.resources import files
from itertools import product
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from sentinel.shared.policy.model import Category

_VERSIONED = re.compile(r"(python|pypy|pip|gcc|g\+\+|clang(?:\+\+|-format|-tidy)?|ruby|php|lua)-?[\d.]+|(mkfs)\.\w+")


class Variant(Struct, frozen=True, forbid_unknown_fields=True):
    """What a program does instead when it is given one of some options."""

    given: str
    does: Category | None = None
    operands: str | None = None
    heavy: bool | None = None


class Program(Struct, frozen=True, forbid_unknown_fields=True):
    does: Category | None = None
    """Unset where a grammar or a role says it. For a program with subcommands, it covers those not listed."""
    heavy: bool = False
    operands: str | None = None
    """The role of each operand, as `roles.py` names them. The last also covers any further operands."""
    options: dict[str, str] = {}
    """The options that take a value, by the value's role."""
    attached: str = ""
    """Options that take a value only within the same word, as in `-i.bak`."""
    flags: str = ""
    """Options that take no value and change nothing here."""
    raises: dict[Category, str] = {}
    """Options, `--option=value` pairs or operands that add a category."""
    when: tuple[Variant, ...] = ()
    """The first that applies, applies."""
    bare: Category | None = None
    """What it does without operands."""
    dry: str = ""
    """Options with which it only shows what it would do."""
    strict: bool = False
    """Whether an option that is not listed makes the call unknown. Always so before a subcommand or a command."""
    single_dash: bool = False
    """Whether `-abc` is one option, as in Go, and not three."""
    ordered: bool = False
    """Whether options end at the first operand."""
    ends: str = ""
    """Options after whose value all is operands."""
    shares_options: bool = True
    """Whether its options also hold after a subcommand."""
    prints: str = ""
    """`name` if it prints only names or numbers, `input` if only lines of its input."""
    grammar: str = ""
    """The function in `grammars/` that judges its operands."""


class Entry:
    """A `Program`, prepared for look-ups. Names that are defined alike share one entry."""

    __slots__ = ("attached", "family", "listed", "program", "roles", "single_dash", "subcommands", "triggers")

    def __init__(self, program: Program, family: str, parent: "Entry | None", pool: "_Pool") -> None:
        self.program = program
        self.family = family
        self.subcommands: Mapping[str, Entry] = _NO_SUBCOMMANDS
        shared = parent if parent and parent.program.shares_options else None
        self.single_dash: bool = program.single_dash or bool(parent and parent.single_dash)
        self.attached = pool.set_of(_words(program.attached))
        triggers = {word: category for category, words in program.raises.items() for word in _words(words)}
        self.triggers: dict[str, Category] = pool.dict_of((shared.triggers if shared else {}) | triggers)
        flags = _words(program.flags)
        inherited = {option: role for option, role in (shared.roles if shared else {}).items() if option not in flags}
        roles = {option: role for role, options in program.options.items() for option in _words(options)}
        self.roles: dict[str, str] = pool.dict_of(inherited | roles)
        others = _words(" ".join([program.dry, *(variant.given for variant in program.when)]))
        self.listed: frozenset[str] = pool.set_of(
            [*self.roles, *self.triggers, *self.attached, *flags, *others, *(shared.listed if shared else ())]
        )


_NO_SUBCOMMANDS: Mapping[str, Entry] = {}
_Value = TypeVar("_Value")


def _words(text: str) -> list[str]:
    return [sys.intern(word) for word in text.split()]


class _Pool:
    """Keeps one copy of each set and dict, since most entries have none of their own."""

    def __init__(self) -> None:
        self._kept: dict[object, Any] = {}

    def set_of(self, words: list[str]) -> frozenset[str]:
        # Made from a set, a frozenset takes no more room than it needs.
        made = frozenset(set(words))
        kept: frozenset[str] = self._kept.setdefault(made, made)
        return kept

    def dict_of(self, made: dict[str, _Value]) -> dict[str, _Value]:
        # A category equals the role of the same name.
        key = tuple((name, value, type(value)) for name, value in made.items())
        kept: dict[str, _Value] = self._kept.setdefault(key, made)
        return kept


class _Node(Struct):
    """A name in the tables, with the names below it."""

    definition: tuple[Program, str] | None = None
    """With its family. None for a name that only leads to others."""
    below: dict[str, "_Node"] = {}

    def shape(self) -> Hashable:
        return id(self.definition), tuple((name, node.shape()) for name, node in self.below.items())

    def family(self) -> str:
        return self.definition[1] if self.definition else next(iter(self.below.values())).family()


def _read_tables() -> _Node:
    root = _Node()
    for file in files("sentinel.shared.policy.programs.tables").iterdir():
        if file.name.endswith(".toml"):
            family = file.name.removesuffix(".toml")
            for key, value in tomllib.loads(file.read_text(encoding="utf-8")).items():
                definition = msgspec.convert({"does": value} if isinstance(value, str) else value, Program), family
                for path in product(*(names.split("|") for names in key.split())):
                    node = root
                    for name in path:
                        node = node.below.setdefault(sys.intern(name), _Node())
                    if node.definition:
                        raise ValueError(f"{file.name} defines {' '.join(path)} again")
                    node.definition = definition
    return root


def _entries(nodes: dict[str, _Node], parent: Entry | None, pool: _Pool) -> dict[str, Entry]:
    by_shape: dict[Hashable, Entry] = {}
    entries = {}
    for name, node in nodes.items():
        if (shape := node.shape()) not in by_shape:
            program = node.definition[0] if node.definition else Program(does=parent.program.does if parent else None)
            by_shape[shape] = entry = Entry(program, node.family(), parent, pool)
            entry.subcommands = _entries(node.below, entry, pool) or _NO_SUBCOMMANDS
        entries[name] = by_shape[shape]
    return entries


@cache
def programs() -> dict[str, Entry]:
    return _entries(_read_tables().below, None, _Pool())


def plain_name(name: str) -> str:
    """`python3.11` is `python`."""
    versioned = _VERSIONED.fullmatch(name)
    return (versioned[1] or versioned[2]) if versioned else name


def find_program(name: str) -> Entry | None:
    return programs().get(plain_name(name))
