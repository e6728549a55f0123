"""Judges a command's redirects, and works out what it then reads and where its output goes."""

import re

from msgspec import Struct
from msgspec.structs import replace

from sentinel.shared.policy.inquiry import Inquiry
from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths.access import Access, check, is_socket, is_stream
from sentinel.shared.policy.script.expansion import Expander
from sentinel.shared.policy.script.scope import Input, Outcome
from sentinel.shared.policy.values import ANY
from sentinel.shared.shell.syntax import Redirect, Substitution

_DESCRIPTOR = re.compile(r"\d+-?|-")


class Streams(Struct):
    input: Input
    diverted: bool = False
    """Whether standard output goes somewhere else than it would have."""
    files: list[tuple[str, bool]] = []
    """Each file that takes standard output, and whether it is appended to."""
    cannot_fail: bool = True

    def deliver(self, inquiry: Inquiry, outcome: Outcome) -> Outcome:
        """Notes what the command has put in its files."""
        for path, appended in self.files:
            inquiry.note_written(path, outcome.prints, appended=appended)
        sources = inquiry.findings[self.input.origin :] if self.files else []
        if any(finding.category is Category.NETWORK for finding in sources):
            inquiry.report(Category.DOWNLOAD, "redirect.download", self.files[0][0])
        if any(is_socket(path) for path, _ in self.files) and any(finding.exposes_secret for finding in sources):
            inquiry.report(Category.DANGEROUS, "secrets.sent", self.files[0][0])
        # Output that is sent elsewhere can find its way back, through /dev/stdout or another descriptor.
        return replace(outcome, prints=ANY) if self.diverted and outcome.prints else outcome


def follow_redirects(inquiry: Inquiry, redirects: tuple[Redirect, ...], expander: Expander, flow: Input) -> Streams:
    streams = Streams(flow)
    for redirect in redirects:
        operator, parts, position = redirect.operator, redirect.target.parts, expander.scope.position
        reads = operator.startswith("<")
        is_standard = redirect.descriptor in ("", "0" if reads else "1")
        text = ANY
        if operator in ("<<", "<<<"):
            text = expander.text(redirect.target)
        elif reads and len(parts) == 1 and isinstance(parts[0], Substitution) and parts[0].opener == "<(":
            text = expander.substitute(parts[0], expander.scope)
        else:
            for path in expander.arguments((redirect.target,)):
                if (operator in (">&", "<&") and _DESCRIPTOR.fullmatch(path)) or is_stream(path):
                    continue
                streams.cannot_fail = False
                check(inquiry, Access.READ if reads else Access.WRITE, path, position)
                if not reads:
                    inquiry.report(Category.EDIT, "redirect.write", path)
                    for real in position.resolve(path):
                        if is_standard:
                            streams.files.append((real, operator.endswith(">>")))
                        else:
                            inquiry.note_written(real, ANY, appended=True)
        if is_standard and reads:
            streams.input = Input(text, flow.origin)
        elif is_standard:
            streams.diverted = True
    return streams
