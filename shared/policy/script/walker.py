"""Visits every command of a script, in order, with the folder and the variables that it would see."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from sentinel.shared.policy.inquiry import Inquiry
from sentinel.shared.policy.model import Category
from sentinel.shared.policy.programs import dispatch
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.programs.table import find_program
from sentinel.shared.policy.script.builtins import BUILTINS, declare
from sentinel.shared.policy.script.environment import check_assignment, check_value
from sentinel.shared.policy.script.expansion import Expander
from sentinel.shared.policy.script.redirects import follow_redirects
from sentinel.shared.policy.script.scope import Input, Outcome, Scope, merged
from sentinel.shared.policy.values import ANY
from sentinel.shared.shell import syntax
from sentinel.shared.shell.parser import parse
from sentinel.shared.shell.syntax import MAX_DEPTH, Node, Unparseable

_MAX_RESPELLINGS = 8
_DEFINED = "defined"
_JUMPS = ("break", "continue", "return")
_SAME_SHELL_PREFIXES = ("time", "command", "builtin")


class Walker:
    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry = inquiry
        self._depth = 0
        self._functions: dict[str, list[Node]] = {}
        self._active_functions: list[str] = []
        self._jumps: list[Scope] = []
        """The scope at each `break`, `continue` and `return`."""

    def run_script(self, text: str, scope: Scope, flow: Input) -> None:
        try:
            self._walk(parse(text, self._depth), scope, flow)
        except Unparseable as reason:
            self.inquiry.report(Category.OPAQUE, "shell.unparsed", str(reason))
            # The call stays opaque. A likely reading of it can only add a reason to refuse.
            if isinstance(reason, syntax.Backticks) and reason.respelled and self._depth < _MAX_RESPELLINGS:
                with self._nested():
                    self.run_script(reason.respelled, scope, flow)

    def run_program(self, call: Invocation) -> str:
        with self._nested():
            return dispatch.run(call)

    @contextmanager
    def _nested(self) -> Iterator[None]:
        if self._depth > MAX_DEPTH:
            raise Unparseable("nested too deeply")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def _expander(self, scope: Scope, flow: Input) -> Expander:
        def substitute(substitution: syntax.Substitution, scope: Scope) -> str:
            reads = Input(ANY, flow.origin) if substitution.opener == ">(" else flow
            return self._walk(substitution.body, scope, reads).prints

        return Expander(self.inquiry, scope, substitute)

    def _walk(self, node: Node, scope: Scope, flow: Input) -> Outcome:
        self.inquiry.spend()
        match node:
            case syntax.Command():
                return self._command(node, scope, self._traced(flow))
            case syntax.Declaration():
                expander = self._expander(scope, flow)
                words = expander.arguments(node.words)
                values = {item.name: self._assigned(item, expander) for item in node.assignments}
                return declare(Invocation(self, words[0], words, expander.scope, flow, values))
            case syntax.Test():
                return Outcome.either_way(self._evaluate(node.words, scope, flow), "")
            case syntax.Sequence():
                outcome = Outcome.either_way(scope)
                for step in node.steps:
                    # Commands after an `exit` are judged all the same.
                    scope = outcome.scope or scope
                    outcome = self._walk(step, scope, flow)
                return replace(outcome, prints=ANY)
            case syntax.Chain():
                return self._chain(node, scope, flow)
            case syntax.Pipeline():
                flow = self._traced(flow)
                for stage in node.stages:
                    outcome = self._walk(stage, scope, flow)
                    flow = Input(outcome.prints, flow.origin)
                # zsh runs the last stage in the current shell.
                return Outcome.either_way(merged(scope, outcome.scope), flow.text)
            case syntax.Negation():
                outcome = self._walk(node.body, scope, flow)
                return Outcome(outcome.failed, outcome.succeeded)
            case syntax.Subshell():
                return Outcome.either_way(scope, self._walk(node.body, scope, flow).prints)
            case syntax.Redirected():
                flow = self._traced(flow)
                expander = self._expander(scope, flow)
                streams = follow_redirects(self.inquiry, node.redirects, expander, flow)
                outcome = streams.deliver(self.inquiry, self._walk(node.body, expander.scope, streams.input))
                # If a redirect fails, the body does not run.
                return replace(outcome, failed=merged(outcome.failed, scope))
            case syntax.If():
                return self._if(node, scope, flow)
            case syntax.Case():
                scope = self._evaluate(node.words, scope, flow)
                for body in node.bodies:
                    scope = merged(scope, self._walk(body, scope, flow).scope) or scope
                return Outcome.either_way(scope)
            case syntax.While():
                return self._while(node, scope, flow)
            case syntax.For():
                return self._for(node, scope, flow)
            case syntax.Function():
                return self._define(node, scope)

    def _traced(self, flow: Input) -> Input:
        """Makes whatever is found from here on count as a source of the command's input."""
        return flow if flow.origin is not None else Input(flow.text, len(self.inquiry.findings))

    def _evaluate(self, words: tuple[syntax.Word, ...], scope: Scope, flow: Input) -> Scope:
        expander = self._expander(scope, flow)
        for word in words:
            check_value(self.inquiry, expander.text(word))
        return expander.scope

    # Flow

    def _chain(self, node: syntax.Chain, scope: Scope, flow: Input) -> Outcome:
        outcome = self._walk(node.first, scope, flow)
        for operator, step in node.rest:
            if operator == "&&":
                after = self._walk(step, outcome.succeeded or outcome.failed or scope, flow)
                outcome = Outcome(after.succeeded, merged(outcome.failed, after.failed), outcome.prints + after.prints)
            else:
                after = self._walk(step, outcome.failed or outcome.succeeded or scope, flow)
                prints = ANY if after.prints else outcome.prints
                outcome = Outcome(merged(outcome.succeeded, after.succeeded), after.failed, prints)
        return outcome

    def _if(self, node: syntax.If, scope: Scope, flow: Input) -> Outcome:
        ends = []
        for condition, body in node.branches:
            tested = self._walk(condition, scope, flow)
            ends.append(self._walk(body, tested.succeeded or tested.failed or scope, flow).scope)
            scope = tested.failed or tested.succeeded or scope
        return Outcome.either_way(merged(*ends, self._walk(node.otherwise, scope, flow).scope))

    def _with_jumps(self, body: Node, scope: Scope, flow: Input) -> Scope:
        """The scope after `body`, which a jump may have left at any point."""
        before = len(self._jumps)
        end = self._walk(body, scope, flow).scope
        return merged(end, *self._jumps[before:]) or scope

    def _settle(self, scope: Scope, one_round: Callable[[Scope], Scope]) -> Outcome:
        """Goes round until another round would change nothing. Merging only loses knowledge, so that comes soon."""
        while (widened := scope.merge(one_round(scope))) != scope:
            scope = widened
        return Outcome.either_way(scope)

    def _while(self, node: syntax.While, scope: Scope, flow: Input) -> Outcome:
        def one_round(scope: Scope) -> Scope:
            tested = self._with_jumps(node.condition, scope, flow)
            return tested.merge(self._with_jumps(node.body, tested, flow))

        return self._settle(scope, one_round)

    def _for(self, node: syntax.For, scope: Scope, flow: Input) -> Outcome:
        expander = self._expander(scope, flow)
        values = list(dict.fromkeys(expander.arguments(node.words))) or [ANY]
        for value in values:
            check_assignment(self.inquiry, node.name, value, scope.position, exported=False)

        def one_round(scope: Scope) -> Scope:
            ends = (self._with_jumps(node.body, scope.assign({node.name: value}), flow) for value in values)
            return merged(*ends) or scope

        return self._settle(expander.scope.forget([node.name]), one_round)

    # Functions

    def _define(self, node: syntax.Function, scope: Scope) -> Outcome:
        if node.name in (*BUILTINS, *_JUMPS, *_SAME_SHELL_PREFIXES) or find_program(node.name):
            self.inquiry.report(Category.OPAQUE, "shell.redefines", node.name)
        else:
            # The definition may be conditional, so an earlier one stays possible.
            self._functions.setdefault(node.name, []).append(node.body)
        # The agent's shell may outlive this call, and run the function from a later one.
        self._call(node.name, [node.body], scope.with_parameters([ANY]), Input())
        # Kept among the variables, so that a branch or a subshell puts it in doubt as it does them.
        return Outcome.either_way(scope.assign({f"{node.name}()": _DEFINED}), "")

    def _call(self, name: str, bodies: list[Node], scope: Scope, flow: Input) -> Scope:
        self._active_functions.append(name)
        try:
            with self._nested():
                return merged(*(self._with_jumps(body, scope, flow) for body in list(bodies))) or scope
        finally:
            self._active_functions.pop()

    def _recursion(self, name: str) -> None:
        bodies = tuple(self._functions.get(name, ()))
        forks = any(isinstance(node, syntax.Subshell) and node.background for node in syntax.descendants(bodies))
        self.inquiry.report(Category.DANGEROUS if forks or not bodies else Category.OPAQUE, "shell.recursion", name)

    # Simple commands

    def _assigned(self, assignment: syntax.Assignment, expander: Expander) -> str:
        values = [expander.text(word) for word in assignment.values]
        if assignment.plain:
            return values[0]
        check_value(self.inquiry, " ".join(values))
        return ANY

    def _command(self, node: syntax.Command, scope: Scope, flow: Input) -> Outcome:
        expander = self._expander(scope, flow)
        words = expander.arguments(node.words)
        streams = follow_redirects(self.inquiry, node.redirects, expander, flow)
        scope, environment = expander.scope, {}
        for assignment in node.assignments:
            name, value = assignment.name, self._assigned(assignment, expander)
            expander.scope = expander.scope.assign({name: value})
            # Before `read`, IFS only says how to split the line.
            if (name, words[:1]) != ("IFS", ["read"]):
                environment[name] = value
                check_assignment(self.inquiry, name, value, scope.position, exported=bool(words))
        if not words:
            return streams.deliver(self.inquiry, Outcome.either_way(expander.scope, ANY if node.redirects else ""))
        while words[0] in _SAME_SHELL_PREFIXES and len(rest := [w for w in words[1:] if w not in ("-p", "--")]) > 0:
            if rest[0] not in (*BUILTINS, *_JUMPS, *_SAME_SHELL_PREFIXES, *self._functions):
                break
            words = words[words.index(rest[0], 1) :]
        outcome = self.invoke(Invocation(self, words[0], words, scope, streams.input, environment))
        if node.redirects:
            outcome = replace(outcome, failed=outcome.failed if streams.cannot_fail else merged(outcome.failed, scope))
        return streams.deliver(self.inquiry, outcome)

    def invoke(self, call: Invocation) -> Outcome:
        name, scope = call.name, call.scope
        if name in _JUMPS:
            self._jumps.append(scope)
        elif name in self._active_functions:
            self._recursion(name)
        elif name in self._functions:
            if scope.variables.get(f"{name}()") != _DEFINED:
                self.run_program(call)
            entry = scope.assign(call.environment).with_parameters(call.arguments)
            end = self._call(name, self._functions[name], entry, call.input)
            scope = scope.merge(end).with_parameters([ANY])
        elif name in BUILTINS:
            return BUILTINS[name](call)
        else:
            return Outcome.either_way(scope, self.run_program(call))
        return Outcome.either_way(scope)
