"""The text of a settings file, edited by key with its comments and its layout kept."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.reader import Reader
from ruamel.yaml.scalarstring import SingleQuotedScalarString
from ruamel.yaml.tokens import CommentToken

from sentinel.shared.settings import file
from sentinel.shared.settings.scopes import folder_of

Keys = Sequence[str]

_BOM = "\ufeff"
_NEWLINE = r"\r\n?|\n"


class Document:
    """Each edit is made to the plain data too, against which the new text is checked."""

    def __init__(self, data: bytes) -> None:
        self._plain = file.parse(data)
        if not isinstance(self._plain, dict):
            raise ValueError("the file must hold `key: value` lines")
        self._encoding = Reader(data).encoding or "utf-8"
        text = data.decode(self._encoding)
        self._mark = _BOM if text.startswith(_BOM) else ""
        self._newline = next(iter(re.findall(_NEWLINE, text)), "\n")
        self._text = re.sub(_NEWLINE, "\n", text.removeprefix(_BOM))
        # The library keeps neither what precedes `---` nor the comments of a file without keys.
        head = re.match(r"(?:[ \t]*(?:#.*)?\n|%.*\n|---[ \t]*(?:#.*)?\n)*", f"{self._text}\n" if self._text else "")
        self._head = self._text[: head.end()] if head else ""
        self._yaml = _writer_like(self._text)
        self._styled = self._yaml.load(self._text.removeprefix(self._head)) or CommentedMap()

    def scope(self, *, project: str | None = None, session: str | None = None) -> list[str]:
        """The keys that lead to a scope, under whichever spelling the file already has for it."""
        if project is not None:
            spelled = (key for key in self.get(["projects"]) or {} if folder_of(str(key)) == folder_of(project))
            return ["projects", next(spelled, folder_of(project))]
        return [] if session is None else ["sessions", session]

    def get(self, keys: Keys) -> Any:
        node = self._plain
        for key in keys:
            node = node.get(_spelled(node, key)) if isinstance(node, dict) else None
        return node

    def put(self, keys: Keys, value: object) -> None:
        for root, new in ((self._plain, value), (self._styled, _styled(value))):
            section = _section(root, keys[:-1])
            section[_spelled(section, keys[-1])] = new

    def remove(self, keys: Keys) -> None:
        """Sections that it leaves empty go too."""
        if self.get(keys) is not None:
            for root in (self._plain, self._styled):
                section = _section(root, keys[:-1])
                del section[_spelled(section, keys[-1])]
            if keys[:-1] and not self.get(keys[:-1]):
                self.remove(keys[:-1])

    def append(self, keys: Keys, item: object) -> None:
        if not self.get(keys):
            self.put(keys, [item])
        elif item not in self._items(keys):
            self._items(keys).append(item)
            self._styled_items(keys).append(_styled(item))

    def discard(self, keys: Keys, index: int) -> None:
        del self._items(keys)[index]
        del self._styled_items(keys)[index]
        if not self.get(keys):
            self.remove(keys)

    def _items(self, keys: Keys) -> list[object]:
        if not isinstance(items := self.get(keys), list):
            raise ValueError(f"{'.'.join(keys)} must be a list, with `- ` before each item")
        return items

    def _styled_items(self, keys: Keys) -> Any:
        return _section(self._styled, keys[:-1])[keys[-1]]

    def encode(self) -> bytes:
        body = io.StringIO()
        if self._styled:
            self._yaml.dump(self._styled, body)
        text = self._head + "\n" * (self._head[-1:] not in ("", "\n")) + body.getvalue()
        # A comment hangs on the key before it, and goes when that does.
        text += "".join(f"{comment}\n" for comment in (_comments(self._text) - _comments(text)).elements())
        if file.parse(text) != self._plain:
            raise ValueError("this edit would alter other settings; make it in an editor")
        data = (self._mark + text.replace("\n", self._newline)).encode(self._encoding)
        if len(data) > file.MAX_BYTES:
            raise ValueError("the file would be larger than 1 MB")
        return data


def _writer_like(text: str) -> YAML:
    """One that indents as this text does."""
    nested = re.search(r"(?m)^\w+:.*\n(?:\s*(?:#.*)?\n)*?( +)[^\s#-]", text)
    listed = re.search(r"(?m)^( *)\w+:.*\n(?: *(?:#.*)?\n)*\1( *)- ", text)
    offset = len(listed[2]) if listed else 2
    yaml = YAML(pure=True)
    yaml.preserve_quotes = True
    yaml.width = file.MAX_BYTES
    yaml.indent(mapping=len(nested[1]) if nested else 2, sequence=offset + 2, offset=offset)
    return yaml


def _comments(text: str) -> Counter[str]:
    def lines(held: object) -> list[str]:
        if isinstance(held, list):
            return [line for inner in held for line in lines(inner)]
        return (
            [line.strip() for line in held.value.splitlines() if "#" in line] if isinstance(held, CommentToken) else []
        )

    # A token may carry its neighbour's comment as well as its own.
    held = [token.comment for token in list(YAML(pure=True).scan(text))]
    return Counter(set(lines(held)))


def _spelled(section: dict[Any, Any], key: str) -> Any:
    """The session `0` is a number in a file."""
    return next((known for known in section if str(known) == key), _styled(key))


def _section(node: Any, keys: Keys) -> Any:
    for key in keys:
        name = _spelled(node, key)
        if node.get(name) is None:
            node[name] = type(node)()
        if not isinstance(node := node[name], dict):
            raise ValueError(f"{key} holds a value, and no further keys")
    return node


def _styled(value: object) -> Any:
    match value:
        case dict():
            return CommentedMap((_styled(key), _styled(inner)) for key, inner in value.items())
        case list() | tuple():
            return [_styled(inner) for inner in value]
        # The writer follows YAML 1.2, in which these need no quotes.
        case str() if re.fullmatch(r"(?i)y|n|yes|no|on|off|[-+]?\d[\d:._]*", value):
            return SingleQuotedScalarString(value)
    return value
