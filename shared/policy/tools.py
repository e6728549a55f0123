"""Judges the calls that are not shell commands."""

from sentinel.shared.policy.inquiry import Inquiry
from sentinel.shared.policy.model import Call, Category, Tool
from sentinel.shared.policy.paths.access import Access, Position, check
from sentinel.shared.policy.programs.tasks import words_of
from sentinel.shared.policy.values import ANY

_FILE_TOOLS = {
    # An agent's search tools are reads too, and take a folder.
    Tool.READ: (Category.READ, Access.SEARCH),
    Tool.EDIT: (Category.EDIT, Access.WRITE),
    Tool.DELETE: (Category.DELETE, Access.DELETE_TREE),
}

# A name can make an MCP tool suspect, but never vouches for it.
_MCP_VERBS = {
    Category.DELETE: "delete remove trash destroy drop purge wipe archive truncate",
    Category.DEPLOY: "deploy publish release send post email share upload apply merge transfer pay refund charge",
    Category.PUSH: "push",
    Category.SECRETS: "secret secrets password credential credentials",
}


def examine_tool(call: Call, inquiry: Inquiry) -> None:
    rule, position = f"tool.{call.tool}", Position.of(inquiry.place)
    if call.tool in _FILE_TOOLS:
        category, access = _FILE_TOOLS[call.tool]
        inquiry.report(category, rule, " ".join(call.paths))
        for path in call.paths or [ANY]:
            check(inquiry, access, path or ANY, position)
    elif call.tool is Tool.WEB:
        inquiry.report(Category.NETWORK, rule, call.text)
        if call.text.startswith("file://"):
            check(inquiry, Access.READ, call.text.removeprefix("file://"), position)
    else:
        inquiry.report(Category.UNKNOWN, rule, call.text)
        for path in call.paths:
            check(inquiry, Access.WORK, path, position)
        if call.tool is Tool.MCP:
            words = words_of(call.text.rpartition("__")[2])
            for category, verbs in _MCP_VERBS.items():
                if set(words) & set(verbs.split()):
                    inquiry.report(category, f"{rule}.{category}", call.text)
