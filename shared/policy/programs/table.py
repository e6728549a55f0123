"""Loads the tables that say what programs do.

A key names programs and their subcommands, with `|` between alternatives: `"npm|pnpm install|i"`.
Its value is a `Program`, or just a category. Lists of options and of roles are strings split at blanks.
"""

import re
import tomllib
from functools import cache
from importlib.resources import files
from itertools import product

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
    """A `Program`, prepared for look-ups."""

    def __init__(self, program: Program, family: str, parent: "Entry | None") -> None:
        self.program = program
        self.family = family
        self.subcommands: dict[str, Entry] = {}
        shared = parent if parent and parent.program.shares_options else None
        self.single_dash: bool = program.single_dash or bool(parent and parent.single_dash)
        self.attached = frozenset(program.attached.split())
        self.triggers: dict[str, Category] = {
            **(shared.triggers if shared else {}),
            **{word: category for category, words in program.raises.items() for word in words.split()},
        }
        flags = program.flags.split()
        self.roles: dict[str, str] = {
            **{option: role for option, role in (shared.roles if shared else {}).items() if option not in flags},
            **{option: role for role, options in program.options.items() for option in options.split()},
        }
        variants = " ".join(variant.given for variant in program.when)
        self.listed: frozenset[str] = frozenset(
            {*self.roles, *self.triggers, *self.attached, *flags, *program.dry.split(), *variants.split()}
        ) | (shared.listed if shared else frozenset())


@cache
def programs() -> dict[str, Entry]:
    definitions: dict[tuple[str, ...], tuple[Program, str]] = {}
    for file in files("sentinel.shared.policy.programs.tables").iterdir():
        if file.name.endswith(".toml"):
            for key, value in tomllib.loads(file.read_text(encoding="utf-8")).items():
                program = msgspec.convert({"does": value} if isinstance(value, str) else value, Program)
                for path in product(*(names.split("|") for names in key.split())):
                    if path in definitions:
                        raise ValueError(f"{file.name} defines {' '.join(path)} again")
                    definitions[path] = program, file.name.removesuffix(".toml")
    top: dict[str, Entry] = {}
    for path in sorted(definitions, key=len):
        program, family = definitions[path]
        level, parent = top, None
        for name in path[:-1]:
            if name not in level:
                level[name] = Entry(Program(does=parent.program.does if parent else None), family, parent)
            parent = level[name]
            level = parent.subcommands
        level[path[-1]] = Entry(program, family, parent)
    return top


def find_program(name: str) -> Entry | None:
    versioned = _VERSIONED.fullmatch(name)
    return programs().get((versioned[1] or versioned[2]) if versioned else name)
