"""One run of one program, with the means to report on it and to follow what it runs in turn."""

import shlex
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from sentinel.shared.policy.inquiry import Finding, Inquiry
from sentinel.shared.policy.model import Category, Place
from sentinel.shared.policy.paths.access import Access, Position, check
from sentinel.shared.policy.script.scope import Input, Scope
from sentinel.shared.policy.values import ANY, is_known

_MAX_EVIDENCE_WORDS = 100
_ACT_ON_THEIR_FOLDER = (Category.BUILD, Category.GIT, Category.COMMIT)


class Shell(Protocol):
    inquiry: Inquiry

    def run_script(self, text: str, scope: Scope, flow: Input) -> None: ...

    def run_program(self, call: "Invocation") -> str: ...


class Invocation(Struct, frozen=True):
    shell: Shell
    name: str
    """The program and its subcommands, joined by dots. Rules are named after it."""
    words: list[str]
    scope: Scope
    input: Input
    environment: dict[str, str]
    """The variables set for this program alone."""

    @property
    def arguments(self) -> list[str]:
        return self.words[1:]

    @property
    def inquiry(self) -> Inquiry:
        return self.shell.inquiry

    @property
    def place(self) -> Place:
        return self.shell.inquiry.place

    @property
    def sources(self) -> list[Finding]:
        """The findings about this command so far, its substitutions, and the stages before it in a pipeline."""
        return self.inquiry.findings[self.input.origin :] if self.input.origin is not None else []

    @property
    def is_fed_by_network(self) -> bool:
        return any(finding.category in (Category.NETWORK, Category.DOWNLOAD) for finding in self.sources)

    def report(self, category: Category, detail: str = "", *, rule: str = "", heavy: bool = False) -> None:
        rule = rule or (f"{self.name}.{detail}" if detail else self.name)
        # Quoted again, so that masking can tell where a secret with blanks in it ends.
        evidence = " ".join(shlex.quote(word) if " " in word else word for word in self.words[:_MAX_EVIDENCE_WORDS])
        self.inquiry.report(category, rule, evidence, heavy=heavy)
        if category in _ACT_ON_THEIR_FOLDER:
            for folder in self.scope.position.folders:
                self.touch(Access.WORK, folder)

    def touch(self, access: Access, *paths: str) -> None:
        for path in paths:
            check(self.inquiry, access, path, self.scope.position)

    def at(self, position: Position) -> "Invocation":
        return replace(self, scope=replace(self.scope, position=position))

    def inside(self, folder: str) -> "Invocation":
        return self.at(self.scope.position.enter(folder))

    def text_written_to(self, path: str) -> str | None:
        """What an earlier part of the same call put in this file, if any did."""
        written = self.inquiry.written
        texts = [written[real] for real in self.scope.position.resolve(path) if real in written] if written else []
        return "\n".join(texts) if texts else None

    def run(self, words: list[str]) -> str:
        """Judges a program that this one starts, and returns what it prints."""
        return self.shell.run_program(replace(self, name=words[0], words=words)) if words else ANY

    def run_shell(self, code: str, parameters: list[str] | None = None) -> None:
        """Judges code that this program hands to a new shell."""
        if not is_known(code):
            self.run_unseen_code(Category.OPAQUE)
            return
        # The new shell sees only the variables that were exported, and which those are is not followed.
        scope = self.scope.forget(self.scope.variables).assign(self.environment).with_parameters(parameters or [ANY])
        self.shell.run_script(code, scope, self.input)

    def run_unseen_code(self, category: Category) -> None:
        """Reports code that arrives only at run time, which is worst if it comes from the network."""
        if self.is_fed_by_network:
            self.report(Category.DANGEROUS, rule="download.executed")
        self.report(category, "unseen_code")
