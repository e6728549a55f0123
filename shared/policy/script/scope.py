"""What the shell knows at one point of a script."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from sentinel.shared.policy.paths.access import Position
from sentinel.shared.policy.values import ANY

ANYWHERE = Position(frozenset({ANY}), confirmed=True)
_MAX_FOLDERS = 8


class Scope(Struct, frozen=True):
    position: Position
    variables: dict[str, str] = {}
    previous: Position = ANYWHERE
    """Where `cd -` leads."""
    pushed: Position = ANYWHERE
    """Where `popd` leads."""

    def assign(self, values: dict[str, str]) -> "Scope":
        return replace(self, variables=self.variables | values) if values else self

    def forget(self, names: Iterable[str]) -> "Scope":
        return self.assign(dict.fromkeys(names, ANY))

    def with_parameters(self, arguments: list[str]) -> "Scope":
        """Sets `$1` and on. `$@` is followed only where it is one word."""
        kept = {name: value for name, value in self.variables.items() if not name.isdigit()}
        # An unknown argument may be none or several, which moves those after it.
        certain = [] if any(ANY in argument for argument in arguments) else arguments
        numbered = {str(number): argument for number, argument in enumerate(certain, 1)}
        return replace(self, variables=kept | numbered | dict.fromkeys("@*", certain[0] if len(certain) == 1 else ANY))

    def merge(self, other: "Scope") -> "Scope":
        """What holds whichever of the two ways the script took."""
        if self == other:
            return self
        ours, theirs = self.variables, other.variables
        variables = {name: ours[name] if ours.get(name) == theirs.get(name) else ANY for name in ours | theirs}
        return Scope(
            _either(self.position, other.position),
            variables,
            _either(self.previous, other.previous),
            _either(self.pushed, other.pushed),
        )


def _either(one: Position, other: Position) -> Position:
    folders = one.folders | other.folders
    if len(folders) > _MAX_FOLDERS or ANY in folders:
        return ANYWHERE
    return Position(folders, one.confirmed and other.confirmed)


class Outcome(Struct, frozen=True):
    """The scope after a command has succeeded and after it has failed. None where that cannot happen."""

    succeeded: Scope | None
    failed: Scope | None
    prints: str = ANY

    @classmethod
    def either_way(cls, scope: Scope | None, prints: str = ANY) -> "Outcome":
        return cls(scope, scope, prints)

    @property
    def scope(self) -> Scope | None:
        return merged(self.succeeded, self.failed)


def merged(*scopes: Scope | None) -> Scope | None:
    result = None
    for scope in scopes:
        if scope is not None:
            result = scope if result is None else result.merge(scope)
    return result


class Input(Struct, frozen=True):
    """What flows into a command."""

    text: str = ANY
    origin: int | None = None
    """The index of the first finding about the commands that produce it."""
