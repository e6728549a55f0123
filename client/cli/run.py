"""`sentinel run`."""

import os
import re
import shutil
import subprocess
import sys

import click

from sentinel.client import daemon, lifecycle
from sentinel.client.cli.install import agent_choice, put_in
from sentinel.client.cli.supervisor import checked_settings, server_options
from sentinel.client.install.hooks_file import HooksFile
from sentinel.shared import home, instance
from sentinel.shared.agents.adapters import ADAPTERS
from sentinel.shared.agents.cache import UNREADABLE
from sentinel.shared.agents.catalog import descriptions
from sentinel.shared.agents.model import Context
from sentinel.shared.errors import SentinelError, describe
from sentinel.shared.host import tmux

PASSED_ON = ("PATH", "CLAUDE_CONFIG_DIR", "CODEX_HOME")
"""A running server has its own environment. These decide which agent runs, and whether it finds the hooks."""


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@server_options
@click.argument("agent", type=agent_choice)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run(paths: tuple[str, ...], names: tuple[str, ...], agent: str, arguments: tuple[str, ...]) -> None:
    """Start AGENT in tmux, with its hooks installed and the daemon running."""
    server, *others = tmux.sockets(paths, names)
    if others:
        raise click.UsageError("name one tmux server")
    argv = _command_line(agent, arguments)
    daemon.ensure_person()
    if not (running := instance.running()):
        lifecycle.start(instance.Options(servers=(server,)), checked_settings())
    elif server not in running.options.servers:
        raise SentinelError(f"Sentinel does not watch {server}; add it with `sentinel-supervisor restart -S ...`")
    file = HooksFile(descriptions()[agent])
    if news := put_in(file, file.is_installed()):
        click.echo(news)
    if home.is_off():
        click.echo("Sentinel is switched off, so nothing guards this agent until `sentinel on`.")
    inside = tmux.is_inside(server)
    pane = _open_pane(server, agent, argv, inside)
    if "TMUX" in os.environ or not sys.stdin.isatty():
        click.echo(f"Started {file.description.label} in pane {pane}.")
    else:
        os.execv(tmux.program(), ["tmux", "-S", server, "attach", "-t", pane])


def _command_line(agent: str, arguments: tuple[str, ...]) -> list[str]:
    if not (program := shutil.which(agent)):
        raise SentinelError(f"{agent} is not on PATH")
    context = Context(cwd=os.getcwd(), argv=(agent, *arguments), environ=os.environ)
    try:
        return [os.path.abspath(program), *ADAPTERS[agent].setup.asking_arguments(context), *arguments]
    except UNREADABLE as error:
        raise SentinelError(f"{agent}'s settings cannot be read: {describe(error)}") from None


def _open_pane(server: str, agent: str, argv: list[str], inside: bool) -> str:
    folder = os.getcwd()
    create = ["new-window"] if inside else ["new-session", "-d", "-s", _free_name(server, folder, agent)]
    # With `env` in front there are always several words, which tmux runs without a shell.
    words = ["env", *(f"{name}={os.environ[name]}" for name in PASSED_ON if name in os.environ), *argv]
    args = [*create, "-c", folder.replace("#", "##"), "-P", "-F", "#{pane_id}", *words]
    os.makedirs(os.path.dirname(server), mode=0o700, exist_ok=True)
    # With the person's whole environment, since this may start the server. A final `;` would end a tmux command.
    command = [tmux.program(), "-u", "-S", server, *(re.sub(r";\Z", r"\\;", arg) for arg in args)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode or not done.stdout:
        raise SentinelError(f"tmux: {done.stderr}")
    return done.stdout.strip()


def _free_name(server: str, folder: str, agent: str) -> str:
    try:
        taken = tmux.run(server, "list-sessions", "-F", "#{session_name}").splitlines()
    except tmux.NoServerError:
        taken = []
    base = re.sub(r"[^\w-]", "_", os.path.basename(folder)) or agent
    return next(name for n in range(1, len(taken) + 2) if (name := base if n == 1 else f"{base}-{n}") not in taken)
