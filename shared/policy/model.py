"""The policy's vocabulary: calls, categories and verdicts."""

from enum import StrEnum

from msgspec import Struct


class Verdict(StrEnum):
    """From the most lenient to the strictest."""

    ALLOW = "allow"
    ABSTAIN = "abstain"
    ASK = "ask"
    DENY = "deny"

    @property
    def strictness(self) -> int:
        return _STRICTNESS[self]


_STRICTNESS = {verdict: rank for rank, verdict in enumerate(Verdict)}


class Category(StrEnum):
    READ = "read"
    EDIT = "edit"
    BUILD = "build"
    GIT = "git"
    COMMIT = "commit"
    NETWORK = "network"
    UNKNOWN = "unknown"
    INSTALL = "install"
    DOWNLOAD = "download"
    DELETE = "delete"
    OUTSIDE = "outside"
    PUSH = "push"
    DEPLOY = "deploy"
    SECRETS = "secrets"
    SYSTEM = "system"
    GUARD = "guard"
    OPAQUE = "opaque"
    FORCE_PUSH = "force_push"
    RESET = "reset"
    DANGEROUS = "dangerous"


DEFAULT_VERDICTS: dict[Category, Verdict] = {
    **dict.fromkeys(Category, Verdict.ASK),
    **dict.fromkeys((Category.READ, Category.EDIT, Category.BUILD, Category.GIT, Category.COMMIT), Verdict.ALLOW),
    **dict.fromkeys((Category.NETWORK, Category.UNKNOWN), Verdict.ABSTAIN),
    **dict.fromkeys((Category.FORCE_PUSH, Category.RESET, Category.DANGEROUS), Verdict.DENY),
}

# Among parts with the same verdict, the one that says most about the call comes first.
PRECEDENCE = (
    *(Category.DANGEROUS, Category.FORCE_PUSH, Category.RESET, Category.GUARD, Category.SECRETS, Category.DEPLOY),
    *(Category.PUSH, Category.DELETE, Category.SYSTEM, Category.INSTALL, Category.DOWNLOAD, Category.OPAQUE),
    *(Category.OUTSIDE, Category.UNKNOWN, Category.NETWORK),
    *(Category.BUILD, Category.COMMIT, Category.GIT, Category.EDIT, Category.READ),
)


class Tool(StrEnum):
    """The kinds of call, whatever each agent names them."""

    SHELL = "shell"
    READ = "read"
    EDIT = "edit"
    DELETE = "delete"
    WEB = "web"
    MCP = "mcp"
    OTHER = "other"


class Call(Struct, frozen=True):
    tool: Tool
    text: str = ""
    """The command, the address, or the name of the tool."""
    paths: tuple[str, ...] = ()
    """The files that a read, an edit or a delete is about."""


class Place(Struct, frozen=True, kw_only=True):
    """Where a call would run. All paths are absolute."""

    cwd: str
    cwd_confirmed: bool = True
    """False where the agent may have chosen another folder without showing it, so `cwd` is only likely."""
    project: str | None
    """None for an agent that started in the home folder or above it."""
    home: str
    temp: tuple[str, ...]


class Use(StrEnum):
    """What a call does to a path."""

    READ = "read"
    WRITE = "write"
    DELETE = "delete"


RULE_KINDS = ("command", "exact", "pattern", "path", "host", "mcp")


class Rule(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """One of the person's allow, ask or deny rules. Exactly one of the `RULE_KINDS` is set."""

    command: str = ""
    """The first words of a command."""
    exact: str = ""
    """All the words of a command."""
    pattern: str = ""
    path: str = ""
    host: str = ""
    mcp: str = ""
    access: Use | None = None
    """Narrows a path rule."""

    @property
    def kind(self) -> str:
        return next(kind for kind in RULE_KINDS if getattr(self, kind))

    @property
    def text(self) -> str:
        return str(getattr(self, self.kind))

    def __str__(self) -> str:
        return f"{self.kind}: {self.text}" + (f" ({self.access})" if self.access else "")


class Leeway(StrEnum):
    """The safer part of a category, which can be approved without the rest."""

    FETCHES = "fetches"
    UNKNOWN_PROGRAMS = "unknown_programs"
    PROJECT_DELETES = "project_deletes"
    BRANCH_PUSHES = "branch_pushes"


class Rules(Struct, frozen=True, kw_only=True):
    """What the person changed about the default policy."""

    permissions: dict[Category, Verdict] = {}
    danger_patterns: tuple[str, ...] = ()
    """RE2 expressions. A command that matches one is `dangerous`."""
    allow: tuple[Rule, ...] = ()
    ask: tuple[Rule, ...] = ()
    deny: tuple[Rule, ...] = ()
    also_approve: tuple[Leeway, ...] = ()
    fault: str = ""
    """Why some settings could not be read. They may hold denials, so every call then asks, or is refused by default."""
    refuse_after: float | None = None
    """Seconds after which a call that still waits for the person is refused, so that the agent goes on."""
    inbox_wait: float = 600
    """Seconds that a call waits in Sentinel's own queue, where the agent can show no dialog."""

    def verdict(self, category: Category) -> Verdict:
        verdict = self.permissions.get(category, DEFAULT_VERDICTS[category])
        never_allowed = category in (Category.GUARD, Category.OPAQUE)
        return Verdict.ASK if never_allowed and verdict is not Verdict.DENY else verdict


class Judgement(Struct, frozen=True, kw_only=True):
    verdict: Verdict
    category: Category
    rule: str
    """A stable name, such as `git.push.force`."""
    evidence: str = ""
    """The words of the call that decided it."""
    heavy: bool = False
    """Whether any part is a build, a test suite or an install that ends by itself."""
