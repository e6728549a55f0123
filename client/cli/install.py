"""`sentinel install` and `uninstall`."""

import shutil
from collections.abc import Iterator

import click

from sentinel.client import daemon
from sentinel.client.install.hooks_file import HooksFile
from sentinel.shared.agents.catalog import descriptions
from sentinel.shared.agents.hook_model import EVENTS
from sentinel.shared.errors import SentinelError

agent_choice = click.Choice(sorted(descriptions()))
HOOKS = f"{' and '.join(EVENTS.values())} hooks"


@click.command()
@click.argument("agent", required=False, type=agent_choice)
def install(agent: str | None) -> None:
    """Add Sentinel's hooks to AGENT's settings, or to those of every agent on this machine."""
    daemon.ensure_person()
    files = list(_files(agent))
    if not files:
        raise SentinelError(f"no agent was found; name one of {', '.join(descriptions())}")
    # Every file is read before any is changed.
    for file, was_there in [(file, file.is_installed()) for file in files]:
        click.echo(put_in(file, was_there) or f"{file.description.label}: the hooks are in {file.path} already.")
    click.echo("An agent that is running now may need a restart to take them up.")


def put_in(file: HooksFile, was_there: bool) -> str:
    """Installs, and returns what there is to say about it."""
    label, lines = file.description.label, []
    if file.install():
        lines.append(f"{label}: {'updated the' if was_there else 'added'} {HOOKS} in {file.path}.")
    if obstacle := file.obstacle():
        lines.append(f"{label} will not run them yet: {obstacle}.")
    return "\n".join(lines)


@click.command()
@click.argument("agent", required=False, type=agent_choice)
def uninstall(agent: str | None) -> None:
    """Take Sentinel's hooks out of AGENT's settings, or out of every agent's."""
    daemon.ensure_person()
    removed = [file for file in _files(agent) if file.uninstall()]
    for file in removed:
        click.echo(f"{file.description.label}: removed the {HOOKS} from {file.path}.")
    if not removed:
        click.echo("No hooks of Sentinel's were installed.")


def _files(agent: str | None) -> Iterator[HooksFile]:
    for name, description in descriptions().items():
        file = HooksFile(description)
        if name == agent or (not agent and (shutil.which(name) or file.path.parent.is_dir())):
            yield file
