"""An agent's files in a scratch home, and recorded dialogs assessed against them."""

import json
import os

from sentinel.shared.agents.assess import assess
from sentinel.shared.agents.catalog import descriptions
from sentinel.shared.agents.files import AgentFiles
from sentinel.shared.agents.model import Context, Mode
from sentinel.shared.policy.model import Rules
from tests.shared.agents.recordings import reading_of


class Scene:
    def __init__(self, agent, home):
        self.description, self.home, self.project = descriptions()[agent], home, home / "shop"
        self.files = AgentFiles(self.description)

    def write(self, path, content):
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))

    def append(self, path, *records):
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a") as stream:
            stream.writelines(json.dumps(record, separators=(",", ":")) + "\n" for record in records)

    def assess(self, recording, *swap, **context):
        dialog = reading_of(f"{self.description.name}/approval-{recording}", swap).dialog
        defaults = {"cwd": str(self.project), "pid": os.getpid(), "mode": Mode.MANUAL}
        return assess(self.description, dialog, Context(**defaults | context), Rules(), self.files)

    def outcome(self, recording, *swap, **context):
        """The verdict, or the name of the rule where the readers decided instead of the policy."""
        judgement = self.assess(recording, *swap, **context).judgement
        return judgement.rule if judgement.rule.startswith(("agent.", "screen.")) else judgement.verdict
