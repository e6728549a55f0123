"""Programs that act on another machine, a container or a cloud account."""

import re

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths.access import Access
from sentinel.shared.policy.programs.grammars.files import copy_into
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.programs.options import Arguments
from sentinel.shared.policy.programs.table import find_program
from sentinel.shared.policy.script.scope import ANYWHERE
from sentinel.shared.policy.values import ANY

_REMOTE_PATH = re.compile(r"[^/]*:")
_CLOUD_READS = re.compile(r"(?:describe|list|get|show|ls|logs?|tail|status|whoami|info|read)(?:-.*)?")
_CLOUD_SECRETS = re.compile(r"secret|token|password|credential|keyvault|^keys$|^kms$|^ssm$|^configure$|^auth$|^login$")
_CLOUD_CHANGES = re.compile(r"(?:create|delete|deploy|update|put|set|rm|cp|mv|sync|run|start|stop|terminate)(?:-.*)?")
_CLOUD_WIPES = re.compile(r"s3 rb .*--force|s3 rm .*--recursive|rds delete-db|(?:projects|group|sql instances) delete")


def transfer(call: Invocation, parsed: Arguments) -> None:
    """scp and rsync, which copy locally unless an operand names a host."""
    *sources, target = parsed.operands or [ANY]
    local_sources = [source for source in sources if not _REMOTE_PATH.match(source)]
    if _REMOTE_PATH.match(target):
        call.report(Category.NETWORK)
        call.report(Category.DEPLOY, "upload")
        call.touch(Access.SEARCH, *local_sources)
        return
    call.report(Category.EDIT if local_sources == sources else Category.DOWNLOAD)
    copy_into(call, local_sources, target)
    if any(name.startswith("--del") for name, _ in parsed.options):
        call.report(Category.DELETE, "delete")
        call.touch(Access.DELETE if target.rstrip("/") == "." else Access.DELETE_TREE, target)


def elsewhere(call: Invocation, parsed: Arguments) -> None:
    """ssh or `docker exec`. Paths there are not ours to judge, but a disaster is one anywhere."""
    findings = call.inquiry.findings
    before = len(findings)
    command, there = parsed.operands[1:], call.at(ANYWHERE)
    start = next((at for at, word in enumerate(command) if find_program(word.partition(" ")[0])), len(command))
    if call.name == "ssh" and command:
        there.run_shell(" ".join(command[start:]))
    else:
        there.run(command[start:])
    findings[before:] = [finding for finding in findings[before:] if finding.category is Category.DANGEROUS]
    if command and call.name == "ssh":
        call.report(Category.DEPLOY, "command")


def cloud(call: Invocation, parsed: Arguments) -> None:
    """aws, gcloud and az have thousands of commands, named by a few verbs."""
    path = [operand for operand in parsed.operands[:5] if re.fullmatch(r"[a-z][a-z0-9-]*", operand)]
    reads = any(map(_CLOUD_READS.fullmatch, path)) and not any(map(_CLOUD_CHANGES.fullmatch, path))
    call.report(Category.NETWORK if reads else Category.DEPLOY)
    if any(map(_CLOUD_SECRETS.search, path)):
        call.report(Category.SECRETS)
    if _CLOUD_WIPES.search(" ".join(call.arguments[:20])):
        call.report(Category.DANGEROUS, "wipe")
    if {"cp", "sync", "mv", "upload"} & set(path):
        call.report(Category.NETWORK, "copy")
        call.touch(Access.SEARCH, *(operand for operand in parsed.operands[2:-1] if "://" not in operand))


def wget(call: Invocation, parsed: Arguments) -> None:
    keeps_nothing = parsed.has("--spider") or parsed.values("-O --output-document") in (["-"], ["/dev/null"])
    call.report(Category.NETWORK if keeps_nothing else Category.DOWNLOAD)


def docker_compose(call: Invocation, parsed: Arguments) -> None:
    call.run(["docker", "compose", *call.arguments])
