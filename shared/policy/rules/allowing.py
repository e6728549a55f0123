"""Matches allow rules. These read a call narrowly: a rule lifts one finding, and only one that it plainly names."""

import os
import re
import shlex
from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from sentinel.shared.policy.model import DEFAULT_VERDICTS, Call, Category, Rule, Use, Verdict
from sentinel.shared.policy.paths import sensitive, zones
from sentinel.shared.policy.paths.access import CHANGES, DELETES, Access
from sentinel.shared.policy.programs.options import split_arguments
from sentinel.shared.policy.programs.table import find_program
from sentinel.shared.policy.rules.matching import compiled, is_below, is_tool, is_tool_name, rule_path, rule_words
from sentinel.shared.policy.rules.trail import PathUse, Run, Traced, Trail, trace_words
from sentinel.shared.policy.values import ANY, is_known

_NEVER_LIFTED = (Category.GUARD, Category.OPAQUE, Category.DANGEROUS)

# Any other variable may point a program at another account, host or cluster.
_INERT_VARIABLE = r"CI|DEBUG|VERBOSE|TZ|TERM|LANG|LC_\w+|NO_COLOR|FORCE_COLOR|COLUMNS|PYTHONUNBUFFERED|RUST_BACKTRACE"
_UNCERTAIN_FINDINGS = ("environment.", "path.computed", "path.unconfirmed_folder", "argument.computed")
_PLAIN_DELETES = ("rm", "rmdir", "unlink", "rimraf", "trash", "trash-put", "git.rm", "tool.delete")
_ADDRESS = r"(?i)https?://([a-z0-9.-]+)(?::\d+)?(?:[/?#]\S*)?"
# None of these can send the request to another host than its address names, though that host may redirect it.
_FETCH_OPTIONS = {
    "curl": """-s -S -f -L -I -i -v -o -O -m -H -X -A --silent --show-error --fail --location --head --include --output
        --remote-name --max-time --connect-timeout --retry --header --request --user-agent --compressed""",
    "wget": "-q -O --quiet --output-document --spider",
}
_MAX_WORDS = 200


class Allowance:
    """Answers, for the findings of one call, whether a rule covers them."""

    def __init__(self, call: Call, trail: Trail) -> None:
        self.call, self.trail, self.place = call, trail, trail.place
        self._traces: dict[tuple[str, ...], Trail] = {}

    def covering(self, rules: Sequence[Rule], finding: Traced) -> Rule | None:
        """The first rule that lifts the finding. Several path rules may share the files of one delete."""
        if finding.category in _NEVER_LIFTED or finding.rule.startswith(_UNCERTAIN_FINDINGS):
            return None
        deleting = [rule for rule in rules if rule.access is Use.DELETE]
        if deleting and (deleted := self.deleted_by(finding)):
            found = [next((rule for rule in deleting if is_below(path, self._glob(rule))), None) for path in deleted]
            if all(found):
                return found[0]
        return next((rule for rule in rules if self._covers(rule, finding)), None)

    def _covers(self, rule: Rule, finding: Traced) -> bool:
        if rule.path:
            return self._path_covers(rule, finding)
        if rule.host:
            return self._host_covers(rule.host.lower(), finding)
        if rule.mcp:
            # Only a tool's whole name owns up to its deleting or sending.
            is_named = finding.rule == "tool.mcp" or is_tool_name(rule.mcp.removeprefix("mcp__"))
            fits = is_tool_name(self.call.text) and is_tool(self.call.text, rule.mcp)
            return finding.rule.startswith("tool.mcp") and is_named and fits
        runs = finding.run.lineage() if finding.run else ()
        return any(self._command_covers(rule, run, finding) for run in runs)

    # Commands

    def is_plain(self, run: Run) -> bool:
        """Whether its words are all there is to it: they are known, it runs in the project, and nothing steers it."""
        folders = run.position.folders
        at_home = all(zones.in_project(f, self.place) if self.place.project else f == self.place.cwd for f in folders)
        is_spelled_out = len(run.words) <= _MAX_WORDS and not any(ANY in word for word in run.words)
        is_unsteered = all(re.fullmatch(_INERT_VARIABLE, name) for name in run.variables)
        return at_home and run.position.confirmed and is_spelled_out and is_unsteered

    def _command_covers(self, rule: Rule, run: Run, finding: Traced) -> bool:
        if rule.pattern:
            named = _leading_words(rule.pattern)
            fits = all(map(is_known, run.words)) and compiled(rule.pattern).fullmatch(_encoded(run.words))
        else:
            named = rule_words(rule.text, self.place.home)
            fits = named == (run.words if rule.exact else run.words[: len(named)])
        if not fits or not self.is_plain(run):
            return False
        # For an interpreter or a database client, input is the command.
        if run.is_fed:
            return False
        is_named = run.words[: len(named)] == named and self._names(named, finding)
        if not (is_named or (rule.pattern and finding.run is run and _is_what_it_is_for(run, finding))):
            return False
        return named == run.words or self.hidden(run.words, finding.category) <= self.hidden(named, finding.category)

    def _names(self, words: list[str], finding: Traced) -> bool:
        """Whether these words, as a command of their own, have the same finding."""

        def is_same(own: Traced) -> bool:
            if (own.category, own.rule) != (finding.category, finding.rule) or not own.run or not finding.run:
                return False
            if own.run.words != finding.run.words[: len(own.run.words)]:
                return False
            if own.use and finding.use:
                return self._is_certain(finding.use) and own.use.targets == finding.use.targets
            # One finding about a secret does not vouch for a second secret.
            return not finding.use and (finding.category is not Category.SECRETS or own.run.words == finding.run.words)

        same = sum(map(is_same, self._trace(words).traced)) if words else 0
        # Each risky task has a finding of its own, and naming one does not name the next.
        return same >= (self.trail.findings.count(finding) if finding.rule.startswith("task.") else 1)

    def hidden(self, words: list[str], category: Category) -> set[tuple[int, Category, str]]:
        """What the program would do if it were a wrapper: anything risky for an unknown one, refusals for others."""
        least = Verdict.ASK if category is Category.UNKNOWN else Verdict.DENY
        found = set()
        for at, word in enumerate(words[1:], 1):
            value = re.sub(r"^-[\w-]+=", "", word)
            if re.search(r"[\s;&|]", value):
                command = ["sh", "-c", value]
            elif find_program(os.path.basename(value)):
                command = [value, *words[at + 1 :]]
            else:
                continue
            for finding in self._trace(command).findings:
                is_risky = DEFAULT_VERDICTS[finding.category].strictness >= least.strictness
                if is_risky or (finding.category is Category.GUARD and category is not Category.INSTALL):
                    found.add((at, finding.category, finding.rule))
        return found

    def _trace(self, words: list[str]) -> Trail:
        if (key := tuple(words)) not in self._traces:
            self.trail.spend(len(words) // 10)
            root = replace(self.place, cwd=self.place.project or self.place.cwd, cwd_confirmed=True)
            self._traces[key] = trace_words(words, root)
        return self._traces[key]

    # Paths

    def _is_certain(self, use: PathUse) -> bool:
        is_placed = use.position.confirmed or use.path.startswith("/")
        return is_placed and all(map(is_known, use.targets)) and not self.trail.makes_links

    @cached_property
    def _deleting(self) -> list[PathUse]:
        return [use for use in self.trail.uses if use.access in DELETES]

    def deleted_by(self, finding: Traced) -> list[str]:
        """The paths, where the finding is about deleting some that are all certain. Otherwise none."""
        uses = [use for use in self._deleting if use.run is finding.run] if finding.rule in _PLAIN_DELETES else []
        # rmdir's -p goes on to the folders above.
        climbs = finding.rule == "rmdir" and finding.run and any(word.startswith("-") for word in finding.run.words)
        # To git, a name that starts with a colon may mean any file.
        if climbs or any(use.path.startswith(":") for use in uses) or not all(map(self._is_certain, uses)):
            return []
        # Deleting a link takes it from the folder that holds it, wherever it leads.
        spellings = [os.path.split(spelling) for use in uses for spelling in use.position.join(use.path)]
        entries = [os.path.normpath(f"{os.path.realpath(folder)}/{name}") for folder, name in spellings]
        return [*(target for use in uses for target in use.targets), *entries]

    def _glob(self, rule: Rule) -> str:
        return os.path.realpath(rule_path(rule.path, self.place))

    def _path_covers(self, rule: Rule, finding: Traced) -> bool:
        if not (use := finding.use):
            return False
        glob = self._glob(rule)
        is_named = finding.rule == "path.outside" or (
            finding.category is Category.SECRETS and sensitive.is_secret(re.sub(r"[*?\[\]]", "", glob))
        )
        fits = use_of(use.access) is rule.access if rule.access else use.access not in DELETES
        return is_named and fits and self._is_certain(use) and all(is_below(path, glob) for path in use.targets)

    # Hosts

    def _host_covers(self, host: str, finding: Traced) -> bool:
        names = self.hosts_of(finding)
        return bool(names) and all(name.endswith(host[1:]) if host[0] == "*" else name == host for name in names)

    def hosts_of(self, finding: Traced) -> list[str]:
        """The hosts, where the finding is about fetching from some that are all certain. Otherwise none."""
        run, addresses = finding.run, [self.call.text] if finding.rule == "tool.web" else []
        if run and finding.category is Category.NETWORK and run.words[0] in _FETCH_OPTIONS and self.is_plain(run):
            entry = find_program(run.words[0])
            assert entry
            parsed = split_arguments(run.words[1:], entry, ordered=False)
            if {name for name, _ in parsed.options} <= set(_FETCH_OPTIONS[run.words[0]].split()):
                addresses = parsed.operands
        found = [re.fullmatch(_ADDRESS, address) for address in addresses]
        return [address[1].lower() for address in found if address] if all(found) else []


def use_of(access: Access) -> Use:
    if access in DELETES:
        return Use.DELETE
    return Use.WRITE if access in (*CHANGES, Access.WORK, Access.MENTION) else Use.READ


def _encoded(words: list[str]) -> bytes:
    return shlex.join(words).encode(errors="replace")


def _leading_words(pattern: str) -> list[str]:
    """The whole words with which a pattern starts, before anything special."""
    plain = re.match(r"\^?((?:[\w/=:@,-]+(?: (?![?*{])|\$?\Z))*)", pattern)
    return plain[1].removesuffix("$").split() if plain else []


def _is_what_it_is_for(run: Run, finding: Traced) -> bool:
    """Whether the finding comes from the program and its subcommands, and from no option or operand."""
    if finding.category is Category.SECRETS or DEFAULT_VERDICTS[finding.category] is Verdict.DENY:
        return False
    names = {os.path.basename(run.words[0]), *run.words[1:]}
    return finding.rule == "program.unknown" or set(finding.rule.split(".")) <= names
