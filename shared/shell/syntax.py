"""The syntax tree of a shell command: only what decides which programs run, and with what."""

from collections.abc import Iterator

from msgspec import Struct

MAX_BYTES = 1 << 20
MAX_DEPTH = 32


class Unparseable(Exception):
    """The text is not bash, or is bash that might be misread. The message says which construct."""


class Backticks(Unparseable):
    """The grammar misreads these too often to be trusted with them."""

    def __init__(self, source: bytes, at: int) -> None:
        super().__init__("backticks")
        code, closed, rest = source[at + 1 :].partition(b"`")
        self.respelled = (source[:at] + b"$( " + code + b" )" + rest).decode() if closed else None
        """The text with this pair as `$( )`, which probably means the same."""


class Text(Struct, frozen=True):
    value: str
    quoted: bool


class Parameter(Struct, frozen=True):
    """`$name`, or `${name<modifier>}`."""

    name: str
    quoted: bool
    modifier: str = ""
    inner: tuple["Part", ...] = ()
    """The expansions inside the modifier."""


class Arithmetic(Struct, frozen=True):
    expression: str
    inner: tuple["Part", ...]


class Substitution(Struct, frozen=True):
    body: "Node"
    quoted: bool
    opener: str
    """`$(`, `<(` or `>(`."""


Part = Text | Parameter | Arithmetic | Substitution


class Word(Struct, frozen=True):
    parts: tuple[Part, ...]
    source: str


class Assignment(Struct, frozen=True):
    name: str
    values: tuple[Word, ...]
    plain: bool
    """False for arrays and `+=`, where the variable does not simply become the one value."""
    source: str


class Redirect(Struct, frozen=True):
    operator: str
    target: Word
    """For a here-document, its body."""
    descriptor: str = ""


class Command(Struct, frozen=True):
    assignments: tuple[Assignment, ...] = ()
    words: tuple[Word, ...] = ()
    redirects: tuple[Redirect, ...] = ()


class Declaration(Struct, frozen=True):
    """`export`, `local` and their kin, whose arguments may be assignments."""

    words: tuple[Word, ...]
    assignments: tuple[Assignment, ...]


class Test(Struct, frozen=True):
    """`[[ ]]` or `(( ))`: words are expanded, and no program runs."""

    words: tuple[Word, ...]


class Sequence(Struct, frozen=True):
    steps: tuple["Node", ...]


class Chain(Struct, frozen=True):
    first: "Node"
    rest: tuple[tuple[str, "Node"], ...]
    """Each step with the `&&` or `||` before it."""


class Pipeline(Struct, frozen=True):
    stages: tuple["Node", ...]


class Negation(Struct, frozen=True):
    body: "Node"


class Subshell(Struct, frozen=True):
    body: "Node"
    background: bool = False


class Redirected(Struct, frozen=True):
    body: "Node"
    redirects: tuple[Redirect, ...]


class If(Struct, frozen=True):
    branches: tuple[tuple["Node", "Node"], ...]
    """Each condition with its body."""
    otherwise: "Node"


class Case(Struct, frozen=True):
    words: tuple[Word, ...]
    """The subject and every pattern."""
    bodies: tuple["Node", ...]


class While(Struct, frozen=True):
    """Also `until` and the arithmetic `for`."""

    condition: "Node"
    body: "Node"


class For(Struct, frozen=True):
    name: str
    words: tuple[Word, ...]
    body: "Node"


class Function(Struct, frozen=True):
    name: str
    body: "Node"


Node = (
    Command
    | Declaration
    | Test
    | Sequence
    | Chain
    | Pipeline
    | Negation
    | Subshell
    | Redirected
    | If
    | Case
    | While
    | For
    | Function
)


def descendants(item: object) -> Iterator[Struct]:
    """Every node, word and part at or below `item`, parents first."""
    if isinstance(item, Struct):
        yield item
        for field in item.__struct_fields__:
            yield from descendants(getattr(item, field))
    elif isinstance(item, tuple):
        for member in item:
            yield from descendants(member)
