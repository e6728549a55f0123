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


class Rules(Struct, frozen=True, kw_only=True):
    """What the person changed about the default policy."""

    permissions: dict[Category, Verdict] = {}
    danger_patterns: tuple[str, ...] = ()
    """RE2 expressions. A command that matches one is `dangerous`."""
    refuse_after: float | None = None
    """Seconds after which a call that still waits for the person is refused, so that the agent goes on."""


class Judgement(Struct, frozen=True, kw_only=True):
    verdict: Verdict
    category: Category
    rule: str
    """A stable name, such as `git.push.force`."""
    evidence: str = ""
    """The words of the call that decided it."""
    heavy: bool = False
    """Whether any part is a build, a test suite or an install that ends by itself."""
