import pytest
from msgspec.structs import replace

from sentinel.shared.policy.judge import findings, judge
from sentinel.shared.policy.masking import mask
from sentinel.shared.policy.model import Call, Category, Rules, Tool, Verdict
from sentinel.shared.policy.programs import dispatch

ALLOW_ALL = dict.fromkeys(Category, Verdict.ALLOW)


def test_the_strictest_part_decides_and_names_its_words(judged):
    judgement = judged("make && rm a; git push -f origin main")
    assert (judgement.verdict, judgement.rule) == (Verdict.DENY, "git.push.f")
    assert judgement.evidence == "git push -f origin main"
    assert judgement.heavy


def test_evidence_can_still_be_masked(judged):
    judgement = judged("curl -H 'X-Api-Key: hunter2' --password 'two words' https://example.com")
    assert mask(judgement.evidence) == "curl -H 'X-Api-Key: ***' --password '***' https://example.com"


def test_a_computed_program_has_a_stable_rule(judged):
    assert judged("$TOOL a").rule == "program.unseen_code"


def test_findings_list_each_part(imaginary_place):
    parts = findings(Call(Tool.SHELL, "ls && git push"), imaginary_place, Rules())
    assert [(part.rule, part.verdict) for part in parts] == [("ls", Verdict.ALLOW), ("git.push", Verdict.ASK)]


def test_strictness_follows_the_persons_verdicts(judged):
    permissions = {Category.PUSH: Verdict.ALLOW, Category.COMMIT: Verdict.ASK}
    assert judged("git push", permissions=permissions).verdict is Verdict.ALLOW
    assert judged("git commit -m a && git push", permissions=permissions).category is Category.COMMIT
    assert judged("git push -f", permissions=permissions).verdict is Verdict.DENY


@pytest.mark.parametrize(
    ("allowed", "command", "category"),
    [
        (Category.DELETE, "rm ../a", Category.OUTSIDE),
        (Category.DELETE, "rm .env", Category.SECRETS),
        (Category.SYSTEM, "sudo rm a", Category.DELETE),
        (Category.UNKNOWN, "frob .env", Category.SECRETS),
        (Category.DOWNLOAD, "curl -o ~/a https://example.com", Category.OUTSIDE),
        (Category.NETWORK, "curl -X DELETE https://example.com", Category.PUSH),
    ],
)
def test_allowing_one_category_does_not_hide_another(judged, allowed, command, category):
    assert judged(command, permissions={allowed: Verdict.ALLOW}).category is category


@pytest.mark.parametrize("command", ["sentinel pause", "$X", "sudo tee ~/.claude/settings.json", "echo 'open"])
def test_guard_and_opaque_are_never_allowed(judged, command):
    assert judged(command, permissions=ALLOW_ALL).verdict is Verdict.ASK


def test_guard_can_be_made_stricter(judged):
    assert judged("sentinel pause", permissions={Category.GUARD: Verdict.DENY}).verdict is Verdict.DENY


def test_a_danger_pattern_refuses_even_what_cannot_be_parsed(judged):
    judgement = judged("ls `x` prod-db", danger_patterns=(r"prod-\w+",))
    assert (judgement.verdict, judgement.evidence) == (Verdict.DENY, "prod-db")
    assert judged("ls", danger_patterns=(r"prod-\w+",)).verdict is Verdict.ALLOW


def test_an_invalid_pattern_approves_nothing_and_keeps_the_refusals(judged):
    assert judged("ls", danger_patterns=("(",)).category is Category.OPAQUE
    assert judged("rm -rf /", danger_patterns=("(",)).verdict is Verdict.DENY


def test_a_crash_asks(judged, monkeypatch):
    monkeypatch.setattr(dispatch, "run", lambda call: 1 / 0)
    judgement = judged("ls", permissions=ALLOW_ALL)
    assert (judgement.verdict, judgement.category, judgement.rule) == (Verdict.ASK, Category.OPAQUE, "policy.crashed")


@pytest.mark.parametrize(
    "command",
    [
        "ls " + "a" * 2**20,
        "nice " * 40 + "ls",
        "echo " + "{a,b}" * 30,
        "for a in 1 2 3 4; do " * 12 + "ls" + "; done" * 12,
    ],
    ids=["long", "wrapped", "braces", "loops"],
)
def test_too_much_to_follow_is_opaque(judged, command):
    assert judged(command).rule == "shell.unparsed"


@pytest.mark.parametrize(
    "command",
    [
        "make -j8",
        "npm test",
        "npm ci",
        "cargo build",
        "cd web && yarn build",
        "go test ./...",
        "uv run pytest",
        "./gradlew check",
    ],
)
def test_heavy(judged, command):
    assert judged(command).heavy


@pytest.mark.parametrize(
    "command",
    [
        *("npm run dev", "npm run test:watch", "npm test -- --watch", "npx tsc -w", "make clean", "cargo run"),
        *("./gradlew bootRun", "pytest --collect-only", "make --version", "echo make", "ruff check ."),
    ],
)
def test_not_heavy(judged, command):
    assert not judged(command).heavy


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        *((command, Verdict.ALLOW) for command in ("cat a", "make", "pytest tests/a.py", "git add a", "touch /tmp/a")),
        ("cd /tmp && touch a", Verdict.ALLOW),
        *((command, Verdict.ASK) for command in ("touch a", "ls > a", "cd src && touch a", "touch $PWD/a")),
        ("cd /tmp/missing; touch a", Verdict.ASK),
    ],
)
def test_an_unconfirmed_folder_holds_back_relative_writes(judged, imaginary_place, command, verdict):
    assert judged(command, replace(imaginary_place, cwd_confirmed=False)).verdict is verdict


@pytest.mark.parametrize(
    ("call", "category"),
    [
        (Call(Tool.READ, paths=("src/a.py", "/etc/hosts")), Category.READ),
        (Call(Tool.READ, paths=("a", ".env")), Category.SECRETS),
        (Call(Tool.READ, paths=("~/.ssh",)), Category.SECRETS),
        (Call(Tool.EDIT, paths=("src/a.py", "/tmp/a")), Category.EDIT),
        (Call(Tool.EDIT, paths=("src/a.py", "../a")), Category.OUTSIDE),
        (Call(Tool.EDIT, paths=("~/a",)), Category.OUTSIDE),
        (Call(Tool.EDIT, paths=(".claude/settings.json",)), Category.GUARD),
        (Call(Tool.EDIT), Category.OUTSIDE),
        (Call(Tool.DELETE, paths=("a",)), Category.DELETE),
        (Call(Tool.WEB, "https://example.com"), Category.NETWORK),
        (Call(Tool.MCP, "mcp__tracker__list_issues"), Category.UNKNOWN),
        (Call(Tool.MCP, "mcp__tracker__deleteIssue"), Category.DELETE),
        (Call(Tool.MCP, "mcp__chat__send_message"), Category.DEPLOY),
        (Call(Tool.OTHER, "Task"), Category.UNKNOWN),
    ],
)
def test_other_tools(imaginary_place, call, category):
    assert judge(call, imaginary_place, Rules()).category is category
