import shlex

import msgspec
import pytest

from sentinel.shared.agents.catalog import descriptions, recognise
from sentinel.shared.agents.description import parse_description
from tests.shared.agents.recordings import DIALOGS, LABELS, agent_of, text_of


@pytest.mark.parametrize(
    ("name", "command", "agent"),
    [
        ("claude", "claude", "claude"),
        ("2.1.358", "/home/dev/.local/bin/claude --resume", "claude"),
        ("claude", "/home/dev/.local/share/claude/versions/2.1.358", "claude"),
        ("claude.exe", "/usr/lib/node_modules/@anthropic-ai/claude-code/bin/claude.exe", "claude"),
        ("node", "node --no-warnings /usr/lib/node_modules/@anthropic-ai/claude-code/cli.js", "claude"),
        ("claude", "claude 'update the mcp server' --name doctor", "claude"),
        ("node", "node /usr/bin/codex -p review", "codex"),
        ("MainThread", "node -r ./trace.js /usr/lib/node_modules/@openai/codex/bin/codex.js resume", "codex"),
        ("bun", "bun run /home/dev/.bun/bin/codex", "codex"),
        ("codex", "/opt/codex -IS script.py", "codex"),
        ("codex", "codex -- exec", "codex"),
        ("claude", "/bin/sh /home/dev/bin/claude", None),
        ("bash", "-bash", None),
        ("vim", "vim claude", None),
        ("node", "node server.js codex", None),
        ("node", "node -e codex", None),
        ("node", "node /usr/bin/npx @openai/codex", None),
        ("python3", "python3 -m codex", None),
        ("claude", "claude -p hello", None),
        ("claude", "claude -cp hello", None),
        ("claude", "claude --model opus --output-format=json", None),
        ("claude", "claude mcp serve", None),
        ("codex", "codex -c a=1 exec hello", None),
        ("node", "node /usr/bin/codex e hello", None),
        ("codex", "codex app-server --listen unix:// --managed-daemon", None),
        ("codex-code-mode-host", "codex-code-mode-host", None),
        ("claude", "", None),
    ],
)
def test_recognise(name, command, agent):
    assert recognise(name, shlex.split(command)) is descriptions().get(agent)


@pytest.mark.parametrize("name", [name for name in DIALOGS if "key" in LABELS[name]])
def test_a_dialog_has_several_cues(name):
    assert sum(cue in text_of(name) for cue in agent_of(name).cues) >= 2


def test_a_misspelt_key_is_an_error():
    with pytest.raises(msgspec.ValidationError, match="setle"):
        parse_description('name = "x"\nsetle = 1')
