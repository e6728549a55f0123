"""Runs tree-sitter, and keeps from it the input on which it would crash or stall."""

import time
from functools import cache

import tree_sitter
import tree_sitter_bash

from sentinel.shared.shell.syntax import Unparseable

# The grammar's scanner indexes a C table with the code point, which crashes the process on high ones.
# To bash, every byte outside ASCII is an ordinary part of a word, so a letter can stand in for it.
_ASCII_ONLY = bytes(range(128)) + b"x" * 128
# Recovering from a syntax error takes quadratic time or worse, and at the end of a pipeline cannot be interrupted.
_MAX_PIPES = 2000
_MAX_CPU_SECONDS = 0.25
_CHUNK_BYTES = 1024
_MAX_NODES = 30_000


@cache
def _language() -> tree_sitter.Language:
    return tree_sitter.Language(tree_sitter_bash.language())


def raw_tree(source: bytes) -> tree_sitter.Node:
    """The root of a tree without errors. Take a node's text from `source`, by its offsets."""
    if source.count(b"|") > _MAX_PIPES:
        raise Unparseable("too intricate")
    ascii_source = source.translate(_ASCII_ONLY)
    deadline = time.thread_time() + _MAX_CPU_SECONDS

    def read(offset: int, _: tree_sitter.Point) -> bytes:
        return ascii_source[offset : offset + _CHUNK_BYTES] if time.thread_time() < deadline else b""

    root = tree_sitter.Parser(_language()).parse(read).root_node
    if time.thread_time() >= deadline or root.descendant_count > _MAX_NODES:
        raise Unparseable("too intricate")
    if root.has_error:
        raise Unparseable("a syntax error, or syntax that the grammar lacks")
    return root
