"""Skims code in a language other than the shell's. That can find a reason to stop it, never one to approve it."""

import re

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths import sensitive
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.values import is_known

_WIPES = re.compile(
    r"""(?:rmtree|rmSync|rm_rf)\(\s*+(?:['"][/~]['"]|[\w.]*(?:expanduser\(['"]~/?['"]\)|home(?:dir)?\(\))\s*[,)])"""
)
_SHELLS_OUT = re.compile(r"""(?:system|popen|execSync)\(\s*+(?:'([^'\\\n]*+)'|"([^"\\\n]*+)")""")
_REACHES_OUT = re.compile(
    r"\b(?:rmtree|rmSync|rm_rf|RemoveAll|subprocess|child_process|os/exec|os\.(?:system|popen)|urlopen|smtplib|boto3)\b"
    r"|\brequests\.(?:post|put|delete)"
)
_QUOTED_PATH = re.compile(r"""['"](~?[\w/-]*+\.[\w./-]++)['"]""")


def skim(call: Invocation, code: str, *, routine: bool) -> None:
    """`routine` for a script that the call writes first, which is no worse than one written a moment earlier."""
    if not is_known(code):
        call.run_unseen_code(Category.UNKNOWN)
        return
    if not routine or _REACHES_OUT.search(code):
        call.report(Category.UNKNOWN, "inline_code")
    if _WIPES.search(code):
        call.report(Category.DANGEROUS, "inline_code")
    for single, double in _SHELLS_OUT.findall(code):
        call.run_shell(single or double)
    for path in dict.fromkeys(_QUOTED_PATH.findall(code)):
        if sensitive.is_guarded(f"/{path}"):
            call.report(Category.GUARD, rule="path.guarded")
        elif sensitive.in_secret_store(f"/{path}") or path.endswith(".env"):
            call.report(Category.SECRETS, rule="secrets.read")
