"""Programs that run a command which is put together from their arguments or their input."""

import re

from msgspec.structs import replace

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths.access import Access
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.programs.options import Arguments
from sentinel.shared.policy.programs.scripts import run_script_file
from sentinel.shared.policy.script.scope import Input
from sentinel.shared.policy.values import ANY, is_listing


def shell(call: Invocation, parsed: Arguments) -> None:
    operands = parsed.operands[1:] if parsed.operands[:1] == ["-"] else parsed.operands
    if any(operand.startswith("+") for operand in operands[:1]):
        call.report(Category.OPAQUE, "option")
    elif parsed.has("-c"):
        call.run_shell(operands[0] if operands else ANY, operands[2:])
    elif parsed.has("-n") and not parsed.has("-i"):
        call.report(Category.READ, "syntax")
        call.touch(Access.READ, *operands)
    elif operands and not parsed.has("-s"):
        run_script_file(call, operands[0], operands[1:], shell=True)
    else:
        # The script's commands share its input, and whatever they read of it the shell does not.
        replace(call, input=Input(ANY, call.input.origin)).run_shell(call.input.text or ANY, operands)


def joined_shell(call: Invocation, parsed: Arguments) -> None:
    """`watch` joins its operands, and hands them to a shell."""
    call.run_shell(" ".join(parsed.operands))


def xargs(call: Invocation, parsed: Arguments) -> None:
    text = call.input.text
    from_elsewhere = parsed.has("-a --arg-file") or parsed.values("-d --delimiter") not in ([], ["\n"], ["\\n"])
    # Plain words could be grouped in ways that change their meaning, unless they all go to one run.
    is_grouped = parsed.values("-n --max-args -L -l --max-lines -s --max-chars") and len(text.split()) > 1
    if from_elsewhere or ANY in text or re.search(r"""['"\\]""", text) or (is_grouped and not is_listing(text)):
        text = ANY
    command = parsed.operands or ["echo"]
    inner = replace(call, input=Input(ANY, call.input.origin))
    placeholders = [value or "{}" for name, value in parsed.options if name in ("-I", "-i", "--replace", "-J")]
    if placeholders:
        for line in text.splitlines() or [ANY]:
            inner.run([word.replace(placeholders[-1], line.strip()) for word in command])
    else:
        # Any item may come last, where cp and mv look for their target.
        items = text.split() or [ANY]
        inner.run([*command, *items, *(items if is_listing(text) or text == ANY else [])])
