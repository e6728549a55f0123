"""Turns tree-sitter's reading of bash into our syntax tree.

The grammar misreads some valid bash without reporting an error, which can hide a command. So every
node must be of a known kind, and the text between nodes must be what bash would skip there.
"""

import re
from itertools import pairwise

import tree_sitter
from msgspec.structs import replace

from sentinel.shared.shell import syntax
from sentinel.shared.shell.grammar import raw_tree
from sentinel.shared.shell.syntax import MAX_BYTES, MAX_DEPTH, Node, Redirect, Text, Unparseable, Word
from sentinel.shared.shell.words import WordReader

Raw = tree_sitter.Node

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_BLANKS = re.compile(rb"(?>(?:\\\n)*)[ \t](?>(?:[ \t]|\\\n)*)")
_SPACE = re.compile(rb"(?>(?:[ \t\n]|\\\n)*)")
_LINE_END = re.compile(rb"(?>(?:[ \t]|\\\n)*)(?:(?<=[ \t])#[^\n]*+)?\n")
_ASSIGNED_NAME = re.compile(rb"([A-Za-z_]\w*)(\[\w*\])?(\+?)=")
_LOOKS_ASSIGNED = re.compile(r"[A-Za-z_]\w*(\[.*\])?\+?=", re.DOTALL)
_DESCRIPTOR = re.compile(rb"\d+|\{\w+\}")
_DELIMITER = re.compile(rb"""'([\w .-]+)'|"([\w .-]+)"|\\([\w.-]+)|([\w.-]+)""")
_RESERVED = re.compile(r"if|then|elif|else|fi|do|done|case|esac|while|until|for|select|function|coproc|[{}!]|\[\[|\]\]")
_LOST_DASH = re.compile(rb"[ \t]+-[ \t]+")
_DASH = Word((Text("-", False),), "-")
_MAX_REPAIRS = 8
_REDIRECTS = frozenset({"file_redirect", "heredoc_redirect", "herestring_redirect"})
_CONNECTORS = frozenset({"&&", "||", "|", "|&"})
_TEST_EXPRESSIONS = frozenset({"binary_expression", "unary_expression", "parenthesized_expression"})


class _RunsOn(Unparseable):
    """The grammar took the next line for more of this command. A `;` means the same to bash, and stops that."""

    def __init__(self, offset: int) -> None:
        super().__init__("a command that runs on over the end of its line")
        self.offset = offset


def parse(text: str, depth: int = 0) -> Node:
    """Raises `Unparseable` unless the reading is certain. `depth` is how deeply `text` is itself nested."""
    if len(text) > MAX_BYTES or len(text.encode(errors="replace")) > MAX_BYTES:
        raise Unparseable("over 1 MB")
    if _CONTROL.search(text):
        raise Unparseable("a control character")
    source = text.encode()
    for _ in range(_MAX_REPAIRS):
        try:
            return _read(source, depth)
        except _RunsOn as line_end:
            source = source[: line_end.offset] + b";" + source[line_end.offset :]
    return _read(source, depth)


def _read(source: bytes, depth: int) -> Node:
    children = raw_tree(source).children
    edges = (source[: children[0].start_byte], source[children[-1].end_byte :]) if children else (source,)
    if not all(_SPACE.fullmatch(edge) for edge in edges):
        raise Unparseable("text that the grammar skipped")
    return _Reader(source).sequence(children, depth)


def _split(nodes: list[Raw], keyword: str) -> tuple[list[Raw], list[Raw]]:
    kinds = [node.type for node in nodes]
    if keyword not in kinds:
        raise Unparseable(f"a missing {keyword}")
    at = kinds.index(keyword)
    return nodes[:at], nodes[at + 1 :]


def _with_redirects(node: Node, redirects: list[Redirect]) -> Node:
    if isinstance(node, syntax.Command):
        return replace(node, redirects=(*node.redirects, *redirects))
    return syntax.Redirected(node, tuple(redirects))


class _Reader:
    def __init__(self, source: bytes) -> None:
        self._source = source
        self._words = WordReader(source, self._substitution)

    def _text(self, node: Raw) -> bytes:
        return self._source[node.start_byte : node.end_byte]

    def _gap(self, before: Raw, after: Raw) -> bytes:
        return self._source[before.end_byte : after.start_byte]

    def _spaced(self, nodes: list[Raw]) -> list[Raw]:
        """The nodes without comments, once it is sure that nothing lies between them."""
        for before, after in pairwise(nodes):
            gap = self._gap(before, after)
            if not _SPACE.fullmatch(gap):
                raise Unparseable("text that the grammar skipped")
            touches = not gap.replace(b"\\\n", b"") and before.type not in (";", "&", "(", "$(", *_CONNECTORS)
            if after.type == "comment" and touches:
                raise Unparseable("a # inside a word")
        return [node for node in nodes if node.type != "comment"]

    # Statements

    def sequence(self, nodes: list[Raw], depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise Unparseable("nested too deeply")
        steps: list[Node] = []
        previous = None
        for node in self._spaced(nodes):
            if node.type == "&" and previous:
                steps[-1] = syntax.Subshell(steps[-1], background=True)
            elif node.is_named:
                if previous and not _LINE_END.match(self._source, previous.end_byte):
                    raise Unparseable("two commands with nothing between them")
                steps.append(self._chain(node, depth))
            elif node.type != ";":
                raise Unparseable(f"a stray {node.type}")
            previous = node if node.is_named else None
        return steps[0] if len(steps) == 1 else syntax.Sequence(tuple(steps))

    def _substitution(self, node: Raw, depth: int) -> Node:
        inside = self._spaced(node.children)[1:-1]
        if len(inside) == 1 and inside[0].type == "file_redirect":
            return syntax.Command(redirects=(self._file_redirect(inside[0], depth),))
        return self._enclosed(node, depth)

    def _enclosed(self, node: Raw, depth: int) -> Node:
        self._spaced(node.children)
        return self.sequence(node.children[1:-1], depth)

    def _chain(self, node: Raw, depth: int) -> Node:
        """Regroups by bash's precedence, which the grammar gets wrong around redirects and here-documents."""
        links: list[tuple[str, Node]] = []
        stages: list[Node] = []
        connector, negated = "", False
        for item in [*self._flatten(node, depth), "&&"]:
            if not isinstance(item, str):
                stages.append(item)
            elif item == "!":
                negated = not negated
            elif item in ("&&", "||"):
                pipeline = stages[0] if len(stages) == 1 else syntax.Pipeline(tuple(stages))
                links.append((connector, syntax.Negation(pipeline) if negated else pipeline))
                stages, connector, negated = [], item, False
        return links[0][1] if len(links) == 1 else syntax.Chain(links[0][1], tuple(links[1:]))

    def _flatten(self, root: Raw, depth: int) -> list[Node | str]:
        """Commands and operators in source order. Not recursive, since a long chain is a deep tree."""
        items: list[Node | str] = []
        pending: list[tuple[Raw, Raw | None]] = [(root, None)]
        while pending:
            node, before = pending.pop()
            kind = node.type
            if kind in ("list", "pipeline", "negated_command", "redirected_statement"):
                children = node.children if kind == "redirected_statement" else self._spaced(node.children)
                pending += reversed(list(zip(children, [None, *children], strict=False)))
            elif kind in _CONNECTORS or (kind == "!" and self._source[node.end_byte] in b" \t"):
                items.append(kind)
            elif kind in _REDIRECTS:
                owner = items.pop() if before else syntax.Command()
                if isinstance(owner, str):
                    raise Unparseable("a redirect without a command")
                if before:
                    owner = self._with_lost_dash(owner, before, node)
                redirects, rest_of_line = self._redirect(node, depth)
                items.append(_with_redirects(owner, redirects))
                pending += [(child, None) for child in reversed(rest_of_line)]
            else:
                items.append(self._statement(node, depth))
        return items

    def _statement(self, node: Raw, depth: int) -> Node:
        children = node.children
        match node.type:
            case "command" | "variable_assignments" | "unset_command":
                return self._command(children, depth)
            case "variable_assignment":
                return self._command([node], depth)
            case "declaration_command":
                command = self._command(children, depth)
                return syntax.Declaration(command.words, command.assignments)
            case "test_command":
                return self._test(node, depth)
            case "compound_statement" if children[0].type == "((":
                return self._arithmetic(children, depth)
            case "compound_statement" if self._gap(children[0], children[1]):
                return self._enclosed(node, depth + 1)
            case "subshell" if not self._text(node).startswith(b"(("):
                return syntax.Subshell(self._enclosed(node, depth + 1))
            case "if_statement":
                return self._if(children, depth + 1)
            case "case_statement":
                return self._case(self._spaced(children), depth + 1)
            case "while_statement" | "for_statement" | "c_style_for_statement" if children[-1].type == "do_group":
                return self._loop(node.type, self._spaced(children), depth + 1)
            case "function_definition" if children[-1].type in ("compound_statement", "subshell"):
                name = next(child for child in children if child.is_named)
                return syntax.Function(self._text(name).decode(), self._statement(children[-1], depth))
        raise Unparseable(f"an unusual {node.type.replace('_', ' ')}")

    def _if(self, children: list[Raw], depth: int) -> Node:
        self._spaced(children)
        clauses: list[list[Raw]] = [[]]
        otherwise: list[Raw] = []
        for child in children[1:-1]:
            if child.type == "elif_clause":
                clauses.append(child.children[1:])
            elif child.type == "else_clause":
                otherwise = child.children[1:]
            else:
                clauses[-1].append(child)
        halves = [_split(clause, "then") for clause in clauses]
        branches = tuple((self.sequence(test, depth), self.sequence(body, depth)) for test, body in halves)
        return syntax.If(branches, self.sequence(otherwise, depth))

    def _case(self, children: list[Raw], depth: int) -> Node:
        subject, items = _split(children[1:-1], "in")
        bodies = []
        for item in items:
            patterns, body = _split(self._spaced(item.children), ")")
            subject += [pattern for pattern in patterns if pattern.is_named]
            bodies.append(self.sequence([node for node in body if node.type not in (";;", ";&", ";;&")], depth))
        return syntax.Case(tuple(self._words.word([node], depth) for node in subject), tuple(bodies))

    def _loop(self, kind: str, children: list[Raw], depth: int) -> Node:
        body, header = self._enclosed(children[-1], depth), children[1:-1]
        if kind == "while_statement":
            return syntax.While(self.sequence(header, depth), body)
        header = header[:-1] if header[-1].type == ";" else header
        if kind == "c_style_for_statement":
            return syntax.While(self._arithmetic(header, depth), body)
        if children[0].type != "for" or len(header) < 3:
            raise Unparseable("a loop without a list")
        words = tuple(self._words.word(group, depth) for group in self._grouped(header[2:]))
        return syntax.For(self._text(header[0]).decode(), words, body)

    def _arithmetic(self, nodes: list[Raw], depth: int) -> Node:
        part = self._words.arithmetic(nodes, nodes[0].end_byte, nodes[-1].start_byte, depth)
        return syntax.Test((Word((part,), part.expression),))

    def _test(self, node: Raw, depth: int) -> Node:
        leaves, pending = [], [node]
        while pending:
            leaf = pending.pop()
            if leaf is node or leaf.type in _TEST_EXPRESSIONS:
                pending += reversed(leaf.children)
            else:
                leaves.append(leaf)
        if leaves[0].type == "[":
            # An ordinary command to bash, so an operator among its words is declined.
            return syntax.Command(words=tuple(self._words.word(group, depth) for group in self._grouped(leaves)))
        words = []
        for leaf in self._spaced(leaves):
            if leaf.type in ("regex", "extglob_pattern"):
                if re.search(rb"[\s;&<>`]|\$[({\[]", self._text(leaf)):
                    raise Unparseable("a pattern whose bounds are unclear")
            elif leaf.is_named:
                words.append(self._words.word([leaf], depth))
        return syntax.Test(tuple(words))

    # Simple commands

    def _grouped(self, nodes: list[Raw]) -> list[list[Raw]]:
        """One group a word or redirect: the grammar splits some words, and runs on over some line ends."""
        groups = [[node] for node in nodes[:1]]
        for before, after in pairwise(nodes):
            gap = self._gap(before, after)
            if _LINE_END.match(self._source, before.end_byte) and nodes[0].type != "[":
                raise _RunsOn(before.end_byte)
            if after.type in _REDIRECTS:
                self._check_redirect_gap(before, after, gap)
                groups.append([after])
            elif _BLANKS.fullmatch(gap):
                groups.append([after])
            elif not gap and before.type not in _REDIRECTS:
                groups[-1].append(after)
            else:
                raise Unparseable("words that are not separated by blanks")
        return groups

    def _command(self, nodes: list[Raw], depth: int) -> syntax.Command:
        assignments: list[syntax.Assignment] = []
        words: list[Word] = []
        redirects: list[Redirect] = []
        for group in self._grouped(nodes):
            if group[0].type in ("file_redirect", "herestring_redirect") and nodes[0].is_named:
                redirects += self._redirect(group[0], depth)[0]
            elif group[0].type == "variable_assignment":
                assignments.append(self._assignment(group, depth))
            else:
                words.append(self._words.word(group, depth))
        names = [word.source for word in words[: 2 if words and words[0].source == "time" else 1]]
        if any(_RESERVED.fullmatch(name) for name in names) or (names and _LOOKS_ASSIGNED.match(names[0])):
            raise Unparseable("a keyword or an assignment read as a program")
        if any(not word.source or word.source.startswith("#") for word in words):
            raise Unparseable("a word whose bounds are unclear")
        return syntax.Command(tuple(assignments), tuple(words), tuple(redirects))

    def _assignment(self, group: list[Raw], depth: int) -> syntax.Assignment:
        start, end = group[0].start_byte, group[-1].end_byte
        head = _ASSIGNED_NAME.match(self._source, start, end)
        if not head:
            raise Unparseable("an unusual assignment")
        name, source, value = head[1].decode(), self._source[start:end].decode(), group[0].children[-1]
        if value.type == "array" and len(group) == 1:
            members = self._spaced(value.children)[1:-1]
            return syntax.Assignment(name, tuple(self._words.word([node], depth) for node in members), False, source)
        return syntax.Assignment(name, (self._words.word(group, depth, head.end()),), not (head[2] or head[3]), source)

    # Redirects

    def _check_redirect_gap(self, before: Raw, redirect: Raw, gap: bytes) -> None:
        if gap and not _BLANKS.fullmatch(gap):
            raise Unparseable("a redirect that is not on its command's line")
        numbered = self._text(redirect)[:1] not in b"<>&"
        if not gap and (numbered or _DESCRIPTOR.fullmatch(self._text(before).rsplit(None, 1)[-1])):
            raise Unparseable("a number that touches a redirect")

    def _with_lost_dash(self, owner: Node, before: Raw, redirect: Raw) -> Node:
        """Gives back the lone `-` that the grammar drops before a here-document, as in `python - <<EOF`."""
        gap = self._gap(before, redirect)
        if _LOST_DASH.fullmatch(gap) and isinstance(owner, syntax.Command) and owner.words:
            return replace(owner, words=(*owner.words, _DASH))
        self._check_redirect_gap(before, redirect, gap)
        return owner

    def _redirect(self, node: Raw, depth: int) -> tuple[list[Redirect], list[Raw]]:
        """The redirects in `node`, and the rest of the line, which the grammar puts inside a here-document."""
        if node.type != "heredoc_redirect":
            return [self._file_redirect(node, depth)], []
        children = node.children
        descriptor = self._text(children.pop(0)).decode() if children[0].type == "file_descriptor" else ""
        operator, start, *line, body, end = children
        if (start.type, body.type, end.type) != ("heredoc_start", "heredoc_body", "heredoc_end"):
            raise Unparseable("an unusual here-document")
        if self._text(operator) != operator.type.encode():
            raise Unparseable("a word that touches a redirect")
        line = self._spaced([start, *line])[1:]
        line_end = _LINE_END.match(self._source, (line[-1] if line else start).end_byte)
        if not line_end or b"\n" in self._source[start.end_byte : line_end.end() - 1].replace(b"\\\n", b""):
            raise Unparseable("a here-document whose start is unclear")
        text = self._heredoc_body(operator.type, start, line_end.end(), body, end, depth)
        redirects = [Redirect("<<", text, descriptor)]
        while line and line[0].type == "file_redirect":
            redirects.append(self._file_redirect(line.pop(0), depth))
        if line and line[0].type not in _CONNECTORS and not self._text(line[0]).startswith(b"|"):
            raise Unparseable("words after a here-document's delimiter")
        return redirects, line

    def _heredoc_body(self, operator: str, start: Raw, first: int, body: Raw, end: Raw, depth: int) -> Word:
        delimiter = _DELIMITER.fullmatch(self._text(start))
        if not delimiter:
            raise Unparseable("an unusual here-document delimiter")
        indent = rb"\t*" if operator == "<<-" else b""
        name = re.escape(b"".join(delimiter.groups(b"")))
        closing = re.compile(b"^" + indent + name + b"$", re.MULTILINE).search(self._source, first)
        if not closing or closing.end() != end.end_byte:
            raise Unparseable("a here-document whose end is unclear")
        text = self._source[first : closing.start()]
        if not delimiter[4]:
            return Word((Text(text.decode(), True),), text.decode())
        joined = text.replace(b"\\\n", b"")
        if text.endswith(b"\\\n") or closing.re.search(joined):
            raise Unparseable("a here-document whose end is unclear")
        return self._words.heredoc(body, first, closing.start(), depth)

    def _file_redirect(self, node: Raw, depth: int) -> Redirect:
        children = node.children
        descriptor = self._text(children.pop(0)).decode() if children[0].type == "file_descriptor" else ""
        operator, *target = children
        if operator.type in (">&-", "<&-") and not target:
            return Redirect(operator.type[:2], _DASH, descriptor)
        groups = self._grouped(target)
        gap = self._gap(operator, target[0]) if target else b""
        if len(groups) != 1 or operator.type.endswith("-") or (gap and not _BLANKS.fullmatch(gap)):
            raise Unparseable("words after a redirect")
        # zsh writes to the word after `>!`.
        if self._text(target[0]).startswith(b"!"):
            raise Unparseable("a redirect that shells read differently")
        if descriptor and not descriptor.isdecimal():
            raise Unparseable("a word that touches a redirect")
        return Redirect(operator.type, self._words.word(groups[0], depth), descriptor)
