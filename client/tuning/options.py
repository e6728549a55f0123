"""The options with which a command picks a scope of the settings."""

import os
from collections.abc import Callable
from typing import TypeVar

import click

from sentinel.shared.errors import SentinelError
from sentinel.shared.policy.place import locate

Command = TypeVar("Command", bound=Callable[..., None])


def project_of(folder: str) -> str:
    if not os.path.isdir(folder):
        raise SentinelError(f"{folder} is not a folder")
    if (project := locate(os.path.abspath(folder)).project) is None:
        raise SentinelError(f"{os.path.abspath(folder)} is in no project: the home folder and its parents are none")
    return project


def scope_options(command: Command) -> Command:
    """Adds `project`, as its root, and `session`. At most one is given."""

    def only_one(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
        if value is None:
            return None
        if context.params.get("session" if option.name == "project" else "project") is not None:
            raise click.UsageError("give either --project or --session")
        return project_of(value) if option.name == "project" else value

    project = click.option("--project", metavar="DIR", callback=only_one, help="Only for the project of this folder.")
    session = click.option("--session", metavar="NAME", callback=only_one, help="Only for this tmux session.")
    return project(session(command))


def scope_in_words(project: str | None, session: str | None) -> str:
    return f" in {project}" if project else f" in session {session}" if session is not None else ""
