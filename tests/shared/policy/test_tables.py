"""The tables name roles and grammars in strings, which only a test can check."""

from sentinel.shared.policy.programs.grammars.registry import GRAMMARS
from sentinel.shared.policy.programs.roles import ROLES
from sentinel.shared.policy.programs.table import programs


def all_programs(entries):
    for entry in entries.values():
        yield entry.program
        yield from all_programs(entry.subcommands)


def test_every_role_exists():
    named = set()
    for program in all_programs(programs()):
        named.update(program.options)
        for operands in (program.operands, *(variant.operands for variant in program.when)):
            named.update((operands or "").removesuffix("command").split())
    assert named <= ROLES.keys()


def test_every_grammar_exists_and_is_used():
    assert {program.grammar for program in all_programs(programs())} - {""} == GRAMMARS.keys()
