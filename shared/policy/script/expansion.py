"""Works out, as far as can be known, the arguments that a word turns into."""

import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from sentinel.shared.policy.inquiry import Inquiry
from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths.access import PIPE
from sentinel.shared.policy.paths.sensitive import is_secret_variable
from sentinel.shared.policy.script import patterns
from sentinel.shared.policy.script.scope import Scope
from sentinel.shared.policy.values import ANY, NAME, is_known
from sentinel.shared.shell.syntax import Arithmetic, Parameter, Part, Substitution, Text, Word

_BREAK, _QUOTES = "\ud810", "\ud811"
_BLANKS = re.compile(r"[ \t\n]+")
_SPECIAL = re.compile(r"[{~*?\[]")
_TILDE = re.compile(f"(?:^|(?<=[=:])){patterns.TILDE}(?=[/:]|$)|^{patterns.TILDE}([\\w.+-]+)(?=/|$)")
_PLAIN_MODIFIER = re.compile(r"(:?-|%%?|##?)([\w./*@:+, -]*)")
_ARITHMETIC_ASSIGNMENT = re.compile(r"(?<![=!<>])=(?!=)|\+\+|--|<<=|>>=")
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")
_SOME_NAME = frozenset({"?", "$", "!", "#", "RANDOM", "SECONDS", "LINENO", "PPID", "UID", "EUID", "USER", "HOSTNAME"})


def current_folder(scope: Scope) -> str:
    """What `pwd` prints."""
    folder, *others = scope.position.folders
    return folder if scope.position.confirmed and not others else ANY


class Expander:
    """Expands the words of one command, judging the substitutions in them on the way."""

    def __init__(self, inquiry: Inquiry, scope: Scope, substitute: Callable[[Substitution, Scope], str]) -> None:
        self.scope = scope
        """Changes as expansions assign, as `${x:=y}` does."""
        self._inquiry = inquiry
        self.substitute = substitute

    def arguments(self, words: tuple[Word, ...]) -> list[str]:
        return [argument for word in words for argument in self._fields(word)]

    def text(self, word: Word) -> str:
        """The word's value where it is neither split nor globbed, as in an assignment."""
        pieces = (
            part.value.replace("~", patterns.TILDE) if isinstance(part, Text) and not part.quoted else self._value(part)
            for part in word.parts
        )
        text = self._expand_tildes("".join(pieces)).replace(patterns.TILDE, "~")
        self._inquiry.spend(len(text) // 10_000)
        return text

    def _fields(self, word: Word) -> list[str]:
        if len(word.parts) == 1 and isinstance(text := word.parts[0], Text) and not _SPECIAL.search(text.value):
            return [text.value]
        marked = "".join(map(self._marked, word.parts))
        # Braces expand first, so in `$a{b,c}` they change the variable's name.
        if patterns.OPEN in marked and re.search(r"\$\w++\{|[{,]\$\w*+[,}]", word.source):
            marked += ANY
        self._inquiry.spend(len(marked) // 10_000)
        return [
            path
            for choice in patterns.expand_braces(marked, self._inquiry)
            for field in self._expand_tildes(choice).split(_BREAK)
            if field
            for path in patterns.expand_glob(field.replace(_QUOTES, ""), self.scope.position, self._inquiry)
        ]

    def _marked(self, part: Part) -> str:
        value = self._value(part)
        if isinstance(part, Arithmetic) or part.quoted:
            return _QUOTES + value
        if isinstance(part, Text):
            return value.translate(patterns.MARK_ALL)
        # Unknown output may hold blanks. A variable from the agent's environment is taken to be one word.
        if isinstance(part, Substitution) or part.name in self.scope.variables:
            value = value.replace(ANY, f"{ANY} {ANY}")
        return _BLANKS.sub(_BREAK, value).translate(patterns.MARK_GLOBS)

    def _expand_tildes(self, word: str) -> str:
        def home(tilde: re.Match[str]) -> str:
            if not tilde[1]:
                return self._variable("HOME")
            return ANY if tilde[1][0] in "+-0123456789" else f"{os.path.dirname(self._inquiry.place.home)}/{tilde[1]}"

        return _TILDE.sub(home, word) if patterns.TILDE in word else word

    def _value(self, part: Part) -> str:
        if isinstance(part, Text):
            return part.value
        if isinstance(part, Substitution):
            printed = self.substitute(part, self.scope)
            return printed.rstrip("\n") if part.opener == "$(" else PIPE
        for inner in part.inner:
            self._value(inner)
        if isinstance(part, Parameter):
            return self._parameter(part)
        if _ARITHMETIC_ASSIGNMENT.search(part.expression):
            self.scope = self.scope.forget(_IDENTIFIER.findall(part.expression))
        return NAME

    def _parameter(self, parameter: Parameter) -> str:
        name, modifier = parameter.name, parameter.modifier
        if name.startswith("#"):
            return NAME
        value = self._variable(name)
        if ANY in value and is_secret_variable(name) and not modifier.startswith((":+", "+")):
            self._inquiry.report(Category.SECRETS, "secrets.variable", f"${name}")
        if modifier.startswith(("=", ":=")):
            self.scope = self.scope.forget([name])
        return _modified(value, modifier) if modifier else value

    def _variable(self, name: str) -> str:
        # Every command sets `$_`.
        if name in self.scope.variables and name != "_":
            return self.scope.variables[name]
        place = self._inquiry.place
        match name:
            case "HOME":
                return place.home
            case "PWD":
                return current_folder(self.scope)
            case "TMPDIR" if place.temp:
                return place.temp[0]
            case "PATH":
                return "/usr/bin"
            case "PYTHONPATH" | "NODE_PATH":
                # They are read only to be extended, and what they hold is in force anyway.
                return ""
        return NAME if name in _SOME_NAME else ANY


def _modified(value: str, modifier: str) -> str:
    """Applies `${x:-default}`, `${x%suffix}` or `${x#prefix}`. Any other modifier gives an unknown value."""
    plain = _PLAIN_MODIFIER.fullmatch(modifier)
    if not plain or ANY in value or len(value) > 255:
        return ANY
    operator, operand = plain.groups()
    if operator.endswith("-"):
        return value or (operand if operator == ":-" else ANY)
    # What a prefix matches in an unknown name is unknown, and could leave a leading slash.
    if operator[0] == "#" and not is_known(value):
        return NAME if operand == "*/" else ANY
    cuts = range(len(value) + 1)
    if operator[0] == "%":
        remainders = [value[:cut] for cut in cuts if fnmatchcase(value[cut:], operand)]
    else:
        remainders = [value[cut:] for cut in cuts if fnmatchcase(value[:cut], operand)]
    return (max if len(operator) == 1 else min)(remainders, key=len, default=value)
