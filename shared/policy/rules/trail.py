"""An inquiry that also keeps what rules are matched against: the programs run and the paths used."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from sentinel.shared.policy.inquiry import Finding, Inquiry
from sentinel.shared.policy.model import Call, Category, Place, Tool
from sentinel.shared.policy.paths.access import PIPE, Access, Position
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.script.builtins import BUILTINS
from sentinel.shared.policy.script.scope import Input, Outcome, Scope
from sentinel.shared.policy.script.walker import Walker
from sentinel.shared.policy.tools import examine_tool
from sentinel.shared.policy.values import ANY
from sentinel.shared.shell.syntax import Unparseable


class _AgentsInput(str):
    """As unknown to the policy as any other input, yet told apart from that of a pipe or a file."""


class Run(Struct, eq=False):
    """One run of one program, with its words as the program would get them."""

    words: list[str]
    position: Position
    variables: list[str]
    """The names that the call has set, and that the program may see."""
    starter: "Run | None"
    """The program, such as sudo, that starts it."""
    is_fed: bool
    """Whether the call gives it input, by a pipe, a redirect or a process substitution."""
    categories: set[Category] = set()

    def lineage(self) -> Iterator["Run"]:
        yield self
        if self.starter:
            yield from self.starter.lineage()


class PathUse(Struct, frozen=True):
    access: Access
    path: str
    position: Position
    run: Run | None

    @property
    def targets(self) -> list[str]:
        """Where it may lead, with links followed."""
        return self.position.resolve(self.path)

    @property
    def spellings(self) -> list[str]:
        """Absolute, with links left as they are."""
        return [os.path.normpath(spelling) for spelling in self.position.join(self.path) if ANY not in spelling]


class Traced(Finding, frozen=True):
    run: Run | None = None
    """None for what the shell does itself, such as a redirect or an assignment, and for other tools."""
    use: PathUse | None = None
    """Set if the finding is about one path."""


class Trail(Inquiry):
    def __init__(self, place: Place) -> None:
        super().__init__(place)
        self.path_listener = self._note_use
        self.runs: list[Run] = []
        self.uses: list[PathUse] = []
        self._running: list[Run | None] = [None]

    @property
    def traced(self) -> list[Traced]:
        return [finding for finding in self.findings if isinstance(finding, Traced)]

    def examine(self, call: Call) -> None:
        if call.tool is Tool.SHELL:
            _TracingWalker(self).run_script(call.text, Scope(Position.of(self.place)), Input(_AgentsInput(ANY)))
        else:
            examine_tool(call, self)

    def report(self, category: Category, rule: str, evidence: str, *, heavy: bool = False) -> None:
        run, use = self._running[-1], self.uses[-1] if self.uses else None
        if not (use and use.run is run and use.path == evidence and rule.startswith(("path.", "secrets."))):
            use = None
        if run and not use:
            run.categories.add(category)
        self.findings.append(Traced(category, rule, evidence, heavy, run, use))

    def _note_use(self, access: Access, path: str, position: Position) -> None:
        self.uses.append(PathUse(access, path, position, self._running[-1]))

    def begin(self, call: Invocation) -> Run:
        variables = [*call.environment, *(name for name in call.scope.variables if name.isupper())]
        is_fed = not isinstance(call.input.text, _AgentsInput) or any(PIPE in word for word in call.words)
        self.runs.append(Run(call.words, call.scope.position, variables, self._running[-1], is_fed))
        return self.runs[-1]

    @contextmanager
    def during(self, run: Run | None) -> Iterator[None]:
        self._running.append(run)
        try:
            yield
        finally:
            self._running.pop()


class _TracingWalker(Walker):
    def __init__(self, trail: Trail) -> None:
        super().__init__(trail)
        self._trail = trail

    def run_script(self, text: str, scope: Scope, flow: Input) -> None:
        # What a script does is not the doing of the `bash -c` that starts it.
        with self._trail.during(None):
            super().run_script(text, scope, flow)

    def run_program(self, call: Invocation) -> str:
        with self._trail.during(self._trail.begin(call)):
            return super().run_program(call)

    def invoke(self, call: Invocation) -> Outcome:
        if call.name not in BUILTINS:
            return super().invoke(call)
        with self._trail.during(self._trail.begin(call)):
            return super().invoke(call)


def trace_words(words: list[str], place: Place) -> Trail:
    """What a command of just these words would be found to do."""
    trail = Trail(place)
    walker = _TracingWalker(trail)
    try:
        walker.invoke(Invocation(walker, words[0], words, Scope(Position.of(place)), Input(), {}))
    except Unparseable as reason:
        trail.report(Category.OPAQUE, "shell.unparsed", str(reason))
    return trail
