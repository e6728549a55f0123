"""What both command groups share: lazy commands, and errors as one line."""

import importlib
from typing import Any

import click

from sentinel.shared.errors import SentinelError, describe


class Group(click.Group):
    def __init__(self, *args: Any, modules: dict[str, str] | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.context_settings["help_option_names"] = ["-h", "--help"]
        self._modules = modules or {}
        click.version_option(package_name="tmux-sentinel")(self)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *self._modules]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if module := self._modules.get(cmd_name):
            members = vars(importlib.import_module(f"{__package__}.{module}")).values()
            return next(each for each in members if isinstance(each, click.Command) and each.name == cmd_name)
        return self.commands.get(cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects
        except UnicodeEncodeError:
            raise click.ClickException("an argument or a path is not valid UTF-8") from None
        except (SentinelError, OSError) as error:
            raise click.ClickException(describe(error)) from None
