"""`sentinel trust`."""

import sys
import time

import click

from sentinel.client import wording
from sentinel.client.tuning import editor, profiles
from sentinel.client.tuning.document import Document
from sentinel.client.tuning.options import project_of
from sentinel.shared.errors import SentinelError
from sentinel.shared.settings import file, project_file
from sentinel.shared.settings.scopes import resolve, trusted_digests


@click.command()
@click.argument("folder", default=".")
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.option("--revoke", is_flag=True, help="Let the file only tighten again.")
def trust(folder: str, yes: bool, revoke: bool) -> None:
    """Let this version of a project's own .agentsentinel.yaml loosen the policy."""
    project = project_of(folder)
    path = wording.inert(f"{project}/{project_file.NAME}")

    def key(document: Document) -> list[str]:
        return [*document.scope(project=project), "trusted"]

    if revoke:
        editor.change(lambda document: document.remove(key(document)))
        click.echo(f"{path} can only tighten the policy.")
        return
    if (own := project_file.read(project)) is None:
        raise SentinelError(f"there is no {path}")
    settings = file.load()
    if own.digest in trusted_digests(settings, project):
        click.echo(f"This version of {path} is trusted already.")
        return
    # From the bytes that get the digest, in case the file changes while the person reads.
    loosened = profiles.loosened_by(own.layer, resolve(settings, project=project, now=time.time()))
    click.echo(f"{path} would change:\n{wording.table(loosened)}" if loosened else f"{path} loosens nothing.")
    if not yes:
        if not sys.stdin.isatty():
            raise SentinelError("nothing was changed: give --yes, or run this in a terminal")
        click.confirm("Trust this version?", abort=True)
    editor.change(lambda document: document.put(key(document), own.digest))
    click.echo("Trusted, until the file changes.")
