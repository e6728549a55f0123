"""Splits one word into text and expansions.

tree-sitter is trusted only for where an expansion ends. Quoting is read again here, so a word whose
bounds it got wrong, or in which it overlooked a substitution, is declined instead of misread.
"""

import re
from collections.abc import Callable

import tree_sitter

from sentinel.shared.shell.syntax import (
    MAX_DEPTH,
    Arithmetic,
    Backticks,
    Node,
    Parameter,
    Part,
    Substitution,
    Text,
    Unparseable,
    Word,
)

_EXPANSIONS = frozenset({"expansion", "arithmetic_expansion", "command_substitution", "process_substitution"})
_MAX_PARTS = 10_000
_BARE_TEXT = re.compile(rb"[^\s\\'\"$`<>|&;()]+")
_QUOTED_TEXT = re.compile(rb'[^\\"$`]+')
_HEREDOC_TEXT = re.compile(rb"[^\\$`]+")
_SINGLE_QUOTED = re.compile(rb"'([^']*)'")
_ANSI_QUOTED = re.compile(rb"\$'((?>(?:[^'\\]|\\.)*))'", re.DOTALL)
_ANSI_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{1,2}|[0-7]{1,3}|u[0-9a-fA-F]{1,4}|.)", re.DOTALL)
_ANSI_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
_VARIABLE = re.compile(rb"\$([A-Za-z_]\w*+|[0-9@*#?$!-])")
_BRACED = re.compile(r"(#?(?:[A-Za-z_]\w*|\d+|[@*#?$-]))(.*)", re.DOTALL)
# What may stand between the expansions inside ${ } and (( )): nothing that could hide a command or the closing bracket.
_INERT = re.compile(rb"""(?>(?:[^`$'\\{}<>]|[<>](?!\()|\$(?![({\['])|\\[^\n]|'[^'"`${}\\]*')*)""")


def _ansi_character(escape: re.Match[str]) -> str:
    code = escape[1]
    if code in _ANSI_LETTERS:
        return _ANSI_LETTERS[code]
    if code[0] in "01234567" or len(code) > 1:
        number = int(code, 8) if code[0].isdigit() else int(code[1:], 16)
        if 2 < number < 128 or (code[0] == "u" and 128 <= number < 0xD800):
            return chr(number)
    elif code not in "cU":
        return escape[0]
    raise Unparseable("an unusual escape in $'...'")


class WordReader:
    def __init__(self, source: bytes, read_body: Callable[[tree_sitter.Node, int], Node]) -> None:
        self._source = source
        self._read_body = read_body

    def word(self, nodes: list[tree_sitter.Node], depth: int, start: int | None = None) -> Word:
        """The one word that these touching nodes make up."""
        start, end = nodes[0].start_byte if start is None else start, nodes[-1].end_byte
        text = self._source[start:end]
        if _BARE_TEXT.fullmatch(text):
            return Word((Text(text.decode(), False),), text.decode())
        return Word(self._parts(start, end, self._outermost_expansions(nodes), depth, heredoc=False), text.decode())

    def heredoc(self, body: tree_sitter.Node, start: int, end: int, depth: int) -> Word:
        """The body of a here-document whose delimiter is not quoted."""
        parts = self._parts(start, end, self._outermost_expansions([body]), depth, heredoc=True)
        return Word(parts, self._source[start:end].decode())

    def arithmetic(self, nodes: list[tree_sitter.Node], start: int, end: int, depth: int) -> Arithmetic:
        return Arithmetic(self._source[start:end].decode(), self.inner(nodes, start, end, depth))

    def inner(self, nodes: list[tree_sitter.Node], start: int, end: int, depth: int) -> tuple[Part, ...]:
        """The expansions in a stretch whose other text has no effect."""
        parts: list[Part] = []
        between = []
        for at, node in sorted(self._outermost_expansions(nodes).items()):
            between.append(self._source[start:at])
            parts.append(self._expansion(node, at, True, depth))
            start = node.end_byte
        between.append(self._source[start:end])
        rest = b" ".join(between)
        if not all(map(_INERT.fullmatch, between)) or rest.count(b'"') % 2:
            raise Unparseable("quoting or a substitution inside an expansion")
        return (*parts, *(Parameter(name.decode(), True) for name in _VARIABLE.findall(rest)))

    def _outermost_expansions(self, nodes: list[tree_sitter.Node]) -> dict[int, tree_sitter.Node]:
        found, pending = {}, list(nodes)
        while pending:
            node = pending.pop()
            if node.type in _EXPANSIONS:
                # Inside quotes, the node may begin with the blanks that precede it.
                found[node.end_byte - len(self._source[node.start_byte : node.end_byte].lstrip())] = node
            else:
                pending += node.children
        return found

    def _parts(
        self, at: int, end: int, expansions: dict[int, tree_sitter.Node], depth: int, *, heredoc: bool
    ) -> tuple[Part, ...]:
        source = self._source
        parts: list[Part] = []
        quoted = heredoc
        while at < end:
            if len(parts) > _MAX_PARTS:
                raise Unparseable("too intricate")
            plain = _HEREDOC_TEXT if heredoc else _QUOTED_TEXT if quoted else _BARE_TEXT
            character, following = source[at : at + 1], source[at + 1 : min(at + 2, end)]
            if match := plain.match(source, at, end):
                parts.append(Text(match[0].decode(), quoted))
                at = match.end()
            elif character == b"`":
                raise Backticks(source, at)
            elif at in expansions:
                parts.append(self._expansion(expansions[at], at, quoted, depth))
                at = expansions[at].end_byte
            elif character == b'"':
                quoted = not quoted
                parts.append(Text("", True))
                at += 1
            elif character == b"\\" and following:
                escapes = following in (b"\\$`\n" if heredoc else b'\\$`\n"') if quoted else following.isascii()
                if following != b"\n":
                    parts.append(Text(following.decode() if escapes else "\\" if quoted else "", True))
                elif isinstance(parts[-1] if parts else None, Parameter):
                    raise Unparseable("a line continuation after a variable")
                at += 2 if escapes else 1
            elif not quoted and (match := _SINGLE_QUOTED.match(source, at, end)):
                parts.append(Text(match[1].decode(), True))
                at = match.end()
            elif not quoted and (match := _ANSI_QUOTED.match(source, at, end)):
                parts.append(Text(_ANSI_ESCAPE.sub(_ansi_character, match[1].decode()), True))
                at = match.end()
            elif match := _VARIABLE.match(source, at, end):
                parts.append(Parameter(match[1].decode(), quoted))
                at = match.end()
            elif character == b"$" and self._is_plain_dollar(at, quoted):
                parts.append(Text("$", True))
                at += 1
            else:
                raise Unparseable("a word whose bounds are unclear")
        if quoted != heredoc or at != end:
            raise Unparseable("a word whose bounds are unclear")
        return tuple(parts)

    def _is_plain_dollar(self, at: int, quoted: bool) -> bool:
        openers = (b"(", b"{", b"[", b"\\\n") if quoted else (b"(", b"{", b"[", b"\\\n", b"'", b'"')
        return not self._source.startswith(openers, at + 1)

    def _expansion(self, node: tree_sitter.Node, start: int, quoted: bool, depth: int) -> Part:
        if depth >= MAX_DEPTH:
            raise Unparseable("nested too deeply")
        text, end = self._source[start : node.end_byte], node.end_byte
        if text.startswith(b"$((") and node.type == "arithmetic_expansion":
            return self.arithmetic(node.children, start + 3, end - 2, depth + 1)
        if text.startswith((b"$(", b"<(", b">(")) and not text.startswith(b"$(("):
            return Substitution(self._read_body(node, depth + 1), quoted, text[:2].decode())
        braced = _BRACED.fullmatch(text[2:-1].decode()) if text.startswith(b"${") else None
        # ${x@P} runs the substitutions in x's value.
        if not braced or "@P" in braced[2]:
            raise Unparseable("backticks" if text.startswith(b"`") else "an indirect expansion")
        return Parameter(braced[1], quoted, braced[2], self.inner(node.children, start + 2, end - 1, depth + 1))
