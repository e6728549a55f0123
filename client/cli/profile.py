"""`sentinel profile`."""

import time
from datetime import datetime

import click

from sentinel.client import wording
from sentinel.client.tuning import editor, profiles
from sentinel.client.tuning.document import Document
from sentinel.client.tuning.options import scope_in_words, scope_options
from sentinel.shared.errors import SentinelError
from sentinel.shared.settings import file
from sentinel.shared.settings.model import Profile, Settings, seconds
from sentinel.shared.settings.scopes import resolve

LONGEST = "365d"


@click.group(invoke_without_command=True)
@click.pass_context
def profile(context: click.Context) -> None:
    """List, apply, compare and save profiles."""
    if context.invoked_subcommand is None:
        context.invoke(list_profiles)


@profile.command("list")
@scope_options
def list_profiles(project: str | None, session: str | None) -> None:
    """List the profiles, and mark the one in use."""
    settings = file.load()
    holding = resolve(settings, project=project, session=session, now=time.time())
    listed = settings.all_profiles.items()
    click.echo(wording.table(["*" * (name == holding.profile), name, profiles.summary(each)] for name, each in listed))
    _report(holding, scope_in_words(project, session))


@profile.command()
@click.argument("name")
@click.option("--for", "duration", metavar="DURATION", help="Go back to the present profile after, say, 8h.")
@scope_options
def apply(name: str, duration: str | None, project: str | None, session: str | None) -> None:
    """Use the profile NAME, at once."""

    def edit(document: Document) -> None:
        scope = document.scope(project=project, session=session)
        if duration is None:
            document.put([*scope, "profile"], name)
            document.remove([*scope, "temporary"])
            return
        if not 0 < seconds(duration) <= seconds(LONGEST):
            raise ValueError(f"--for must be above 0 and at most {LONGEST}")
        until = datetime.fromtimestamp(time.time() + seconds(duration)).astimezone().isoformat(timespec="seconds")
        document.put([*scope, "temporary"], {"profile": name, "until": until})

    settings = editor.change(edit)
    _report(resolve(settings, project=project, session=session, now=time.time()), scope_in_words(project, session))
    if project is None and session is None:
        scopes = (settings.projects | settings.sessions).items()
        if own := [key for key, scope in scopes if scope.profile or scope.temporary]:
            click.echo(wording.inert(f"These choose their own profile: {', '.join(own)}."))


@profile.command()
@click.argument("name")
@click.argument("other", required=False)
def diff(name: str, other: str | None) -> None:
    """Compare the profile NAME with OTHER, or with the settings that hold now."""
    settings = file.load()
    if other is None:
        titles, rows = ("now", name), profiles.differences(resolve(settings, now=time.time()), _named(settings, name))
    else:
        titles, rows = (name, other), profiles.differences(_named(settings, name), _named(settings, other))
    click.echo(wording.table([("", *titles), *rows]) if rows else "No difference.")


@profile.command()
@click.argument("name")
def save(name: str) -> None:
    """Save the policy and the load ceilings that hold now as the profile NAME."""
    captured = profiles.captured(resolve(file.load(), now=time.time()))
    editor.change(lambda document: document.put(["profiles", name], captured))
    click.echo(f"Saved the profile {name}.")


def _named(settings: Settings, name: str) -> Profile:
    try:
        return settings.profile_named(name)
    except ValueError as error:
        raise SentinelError(str(error)) from None


def _report(holding: Settings, where: str) -> None:
    until = f" until {holding.temporary.until.astimezone():%a %d %b %H:%M}" if holding.temporary else ""
    click.echo(wording.inert(f"Using {holding.profile}{where}{until}."))
    if edited := profiles.differences(_named(holding, holding.profile or "normal"), holding):
        changes = "; ".join(f"{key} {value}" for key, _, value in edited)
        click.echo(wording.inert(f"Other settings come first: {changes}."))
