"""Who is in the demo, and what each asks for."""

from typing import NamedTuple


class Line(NamedTuple):
    thinks: float
    command: str
    runs: float = 0


class Role(NamedTuple):
    session: str
    agent: str
    lines: tuple[Line, ...]


CAST = (
    Role("api", "claude", (Line(0.3, "git status --short"), Line(0.4, "pytest -q", runs=3), Line(0.5, "git diff"))),
    Role("web", "codex", (Line(0.5, "rg -n TODO src"), Line(0.7, "npm run build", runs=3), Line(0.5, "ls dist"))),
    Role("engine", "codex", (Line(0.9, "cat Cargo.toml"), Line(0.9, "cargo test", runs=2))),
    Role("docs", "claude", (Line(0.8, "git add docs && git commit -m 'Fix typos'"), Line(1, "git push origin main"))),
    Role("cleanup", "codex", (Line(1.2, "du -sh build"), Line(1.5, "git reset --hard origin/main"))),
)
