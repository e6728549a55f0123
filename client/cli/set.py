"""`sentinel set`."""

from typing import TYPE_CHECKING

import click

from sentinel.client import wording
from sentinel.client.tuning.options import scope_in_words, scope_options

if TYPE_CHECKING:
    from sentinel.client.tuning.document import Document


@click.command()
@click.argument("key")
@click.argument("value", required=False)
@click.option("--unset", is_flag=True, help="Remove KEY, or from a list the item VALUE.")
@scope_options
def set(key: str, value: str | None, unset: bool, project: str | None, session: str | None) -> None:
    """Change a setting, at once. A list gets VALUE as one more item.

    \b
    sentinel set load.jobs 3
    sentinel set --project . allow 'npm ci'
    sentinel set deny 'host: prod.example.com'
    """
    from sentinel.client.tuning import editor, values

    if value is None and not unset:
        raise click.UsageError("give a VALUE, or --unset")

    def edit(document: "Document") -> None:
        keys = [*document.scope(project=project, session=session), *key.split(".")]
        if unset:
            values.unset(document, keys, value)
        else:
            values.assign(document, keys, value or "")

    editor.change(edit)
    if unset:
        done = f"Removed {key}" if value is None else f"Removed {value} from {key}"
    else:
        done = f"Added {value} to {key}" if values.is_list(key.split(".")) else f"Set {key} to {value}"
    click.echo(wording.inert(f"{done}{scope_in_words(project, session)}."))
