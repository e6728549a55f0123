"""kill, whose signals and process groups look like options."""

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.programs.options import Arguments
from sentinel.shared.policy.values import ANY


def kill(call: Invocation, parsed: Arguments) -> None:
    first, *rest = call.arguments or [""]
    only_asks = first in ("-0", "-l") and not any(word.startswith(("-", ANY)) for word in rest)
    call.report(Category.READ if only_asks else Category.SYSTEM)
    if not only_asks and ("-1" in rest or call.arguments[-1:] == ["1"]):
        call.report(Category.DANGEROUS, "everything")
    if any("sentinel" in finding.evidence or "tmux" in finding.evidence for finding in call.sources):
        call.report(Category.GUARD, "watcher")
