"""The `sentinel-supervisor` command."""

import time
from collections.abc import Callable

import click

from sentinel.client import daemon, lifecycle, wording
from sentinel.client.cli import status as status_command
from sentinel.client.cli.group import Group
from sentinel.shared import home, instance
from sentinel.shared.errors import SentinelError
from sentinel.shared.host import tmux
from sentinel.shared.instance import Options
from sentinel.shared.policy.model import DEFAULT_VERDICTS, Verdict
from sentinel.shared.protocol.control import Reload
from sentinel.shared.settings import file as settings_file
from sentinel.shared.settings.model import Settings
from sentinel.shared.settings.scopes import resolve

NOT_RUNNING_STATUS = 3
"""As init scripts have it."""

main = Group("sentinel-supervisor", help="Start and stop the daemon that looks after the agents in tmux.")


def server_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option("-L", "names", multiple=True, metavar="NAME", help="Watch this named tmux server.")(command)
    return click.option("-S", "paths", multiple=True, metavar="PATH", help="Watch the server at this socket.")(command)


@main.command()
@server_options
@click.option("--foreground", is_flag=True, help="Stay attached, and log to standard error.")
@click.option("--dry-run", is_flag=True, help="Decide and record, but send no key.")
def start(paths: tuple[str, ...], names: tuple[str, ...], foreground: bool, dry_run: bool) -> None:
    """Adopt every agent in tmux, now and later."""
    options = Options(servers=tmux.sockets(paths, names), dry_run=dry_run)
    if other := instance.running():
        if foreground or other.options != options:
            how = " and ".join(other.options.servers) + (", as a dry run" if other.options.dry_run else "")
            raise SentinelError(f"Sentinel is already running (pid {other.process.pid}) for {how}; use `restart`")
        click.echo(f"Sentinel is already running (pid {other.process.pid}).")
        return
    settings = checked_settings()
    if foreground:
        from sentinel.supervisor.launch import supervise

        click.echo(_promise(settings, options))
        supervise(options, settings)
    else:
        _start_detached(options, settings)


@main.command()
def stop() -> None:
    """Stop. The agents go on, and ask you as they did before."""
    click.echo("Sentinel has stopped." if lifecycle.stop() else "Sentinel was not running.")


@main.command()
@server_options
@click.option("--dry-run/--no-dry-run", default=None, help="By default, as before.")
def restart(paths: tuple[str, ...], names: tuple[str, ...], dry_run: bool | None) -> None:
    """Stop and start, for the same servers unless others are named."""
    settings = checked_settings()
    named = Options(servers=tmux.sockets(paths, names))
    before = other.options if (other := instance.running()) else named
    lifecycle.stop()
    servers = named.servers if paths or names else before.servers
    _start_detached(Options(servers=servers, dry_run=before.dry_run if dry_run is None else dry_run), settings)


@main.command()
def reload() -> None:
    """Read the settings file again. If it is bad, the old settings stay."""
    try:
        daemon.ask(Reload())
    except daemon.UnreachableError:
        raise
    except SentinelError as error:
        raise SentinelError(f"{error} (the old settings stay)") from None
    click.echo(f"Reloaded {home.settings_file()}.")
    _warn_about(settings_file.load())


@main.command()
@status_command.json_option
def status(as_json: bool) -> None:
    """Show the status. Exits with 3 if Sentinel is not running."""
    found = daemon.status()
    status_command.show(found, as_json)
    if not found:
        raise SystemExit(NOT_RUNNING_STATUS)


def checked_settings() -> Settings:
    """Everything that can be found wrong before a running daemon is touched."""
    tmux.require()
    settings = settings_file.load()
    _warn_about(settings)
    return settings


def _warn_about(settings: Settings) -> None:
    if keys := settings.without_effect():
        click.echo(f"Note: these settings have no effect in Sentinel: {', '.join(keys)}.", err=True)


def _start_detached(options: Options, settings: Settings) -> None:
    found = lifecycle.start(options, settings)
    click.echo(f"Sentinel is running (pid {found.pid}), and has adopted {wording.count(len(found.watching), 'agent')}.")
    click.echo("\n".join([*wording.conditions(found), "", status_command.agents(found), ""]))
    if settings.watch.session != "":
        click.echo(f"It watches only the session {wording.inert(settings.watch.session)} (watch.session).\n")
    if any(entry.unguarded for entry in found.watching):
        click.echo(
            "An unguarded agent asks nothing (auto or bypass mode) and has called no hook. See `sentinel install`.\n"
        )
    click.echo(_promise(settings, options))
    click.echo("\nWatch it with `sentinel top`. Keep a pane manual with `tmux set -p @sentinel off`.")


def _promise(written: Settings, options: Options) -> str:
    settings = resolve(written, now=time.time())

    def categories(*verdicts: Verdict) -> str:
        chosen = [
            name for name, verdict in (DEFAULT_VERDICTS | settings.rules.permissions).items() if verdict in verdicts
        ]
        return ", ".join(chosen) or "nothing"

    load = settings.load
    ceilings = f"{load.jobs} at once, under {load.cpu:g}% CPU and {load.memory:g}% memory"
    return wording.table(
        [
            ["Would approve:" if options.dry_run else "Approves:", categories(Verdict.ALLOW)],
            ["Leaves to you:", categories(Verdict.ASK, Verdict.ABSTAIN)],
            ["Blocks:", categories(Verdict.DENY)],
            ["Builds and tests:", ceilings],
        ]
    )
