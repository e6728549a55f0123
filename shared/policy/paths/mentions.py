"""Judges an argument to a tool whose options are too many to list: any piece of it may be a path that it writes."""

import re

from sentinel.shared.policy.inquiry import Inquiry
from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths.access import Access, Position, check
from sentinel.shared.policy.values import ANY

_ADDRESS = re.compile(r"(?<![\w+])([\w+]++)://(?:[^/@\s]*+@)?(\[[^\]]*\]|[^/:\s]*+)(\S*)")
_LOCAL_HOSTS = frozenset({"localhost", "127.0.0.1", "0.0.0.0", "[::1]"})


def check_mentioned(inquiry: Inquiry, argument: str, position: Position, access: Access = Access.WORK) -> None:
    def take_address(address: re.Match[str]) -> str:
        scheme, host, rest = address.groups()
        if not host:
            return rest.removeprefix("/") if scheme.startswith("sqlite") else rest
        if host not in _LOCAL_HOSTS and access is Access.WORK:
            inquiry.report(Category.NETWORK, "argument.remote", address[0])
        return ""

    inquiry.spend(len(argument) // 100)
    if ANY in argument and access is Access.WORK:
        inquiry.report(Category.UNKNOWN, "argument.computed", argument)
        return
    for piece in dict.fromkeys([argument, *re.split(r"""[=,:@\s'"()]+""", _ADDRESS.sub(take_address, argument))]):
        check(inquiry, access, piece, position)
