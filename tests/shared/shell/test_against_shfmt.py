"""Whatever we do not decline, we read as shfmt does. No text here is ever run."""

import json
import random
import shutil
import subprocess

import pytest

from sentinel.shared.shell import syntax
from sentinel.shared.shell.parser import parse

pytestmark = pytest.mark.skipif(not shutil.which("shfmt"), reason="shfmt, the reference parser, is not installed")

WORDS = [
    *("ls", "rm", "x", "-f", "-", "a=b", "1", "*", "~/a", "{a,b}", "{}", "]", "==", "!", "a#b", "é", "a\\ b", "\\rm"),
    *("'a b'", "''", '"a $b"', '"a\nb"', '"\\""', "$'a\\''", "$a", "$a/$b/", "$", "${a}", "${a:-b c}", "${a%.*}"),
    *("$(rm x)", '"$(rm x)"', '" $(rm "x")"', "${a:-$(rm x)}", "<(rm x)", "$((1 + $(rm x)))", "\\\n", "\\;", "\\$(a)"),
]
REDIRECTS = ["> f", ">>f", "2>&1", "2>/dev/null", "< f", "&>f", "<<< x", ">&2", '>"$(rm x)"']
JOINS = [" ; ", ";", "\n", "\n\n", " && ", " ||\n", " | ", "|", " & ", " # c\n", " \\\n&& "]
FRAMES = [
    *("{}", "{}", "{}", "( {} )", "{{ {}; }}", "if {}; then ls; fi", "for i in a b; do {}\ndone", "A=$({})"),
    *("while ls; do {}; done", "case a in a) {};; esac", "f() {{ {}; }}", "! {}", "A=1 {}", "[ -f x ] && {}"),
    *("{} <<E\n$(rm x) $a\nE\nls", "{} <<'E' | ls\n$(rm x)\nE\nls", "{} <<-E > f\n\ta\n\tE\nls", "export A=1; {}"),
]


def random_script(chance):
    def command():
        words = [chance.choice(WORDS) + chance.choice(["", "", "", *WORDS[:4]]) for _ in range(chance.randrange(4))]
        redirects = chance.sample(REDIRECTS, chance.choice([0, 0, 1, 2]))
        return chance.choice(FRAMES).format(" ".join([chance.choice(["ls", "rm", "cat"]), *words, *redirects]))

    return "".join(command() + chance.choice(JOINS) for _ in range(chance.randrange(4))) + command()


def normalised(commands, targets):
    return sorted(sorted(word.replace("\\\n", "") for word in words) for words in [*commands, targets] if words)


def our_reading(text):
    commands, targets = [], []
    for node in syntax.descendants(parse(text)):
        if isinstance(node, syntax.Command | syntax.Declaration):
            commands.append([item.source for item in (*node.assignments, *node.words)])
        elif isinstance(node, syntax.Redirect) and node.operator != "<<":
            targets.append(node.target.source)
    return normalised(commands, targets)


def reference_reading(text):
    """None where shfmt finds a syntax error."""
    source = text.encode()
    run = subprocess.run(["shfmt", "-ln", "bash", "--to-json"], input=source, capture_output=True)
    if run.returncode:
        return None
    commands, targets = [], []

    def spelling(node):
        return source[node["Pos"]["Offset"] : node["End"]["Offset"]].decode()

    def visit(node):
        if node.get("Type") == "CallExpr":
            commands.append([spelling(item) for item in (*node.get("Assigns", []), *node.get("Args", []))])
        elif node.get("Type") == "DeclClause":
            commands.append([node["Variant"]["Value"], *map(spelling, node.get("Args", []))])
        for redirect in node.get("Redirs", []):
            operator = source[redirect["OpPos"]["Offset"] :]
            if operator.startswith(b"<<<") or not operator.startswith(b"<<"):
                targets.append(spelling(redirect["Word"]))
        return node

    json.loads(run.stdout, object_hook=visit)
    return normalised(commands, targets)


@pytest.mark.parametrize("seed", range(4))
def test_random_scripts(seed):
    chance = random.Random(seed)
    compared = 0
    for _ in range(120):
        text = random_script(chance)
        try:
            ours = our_reading(text)
        except syntax.Unparseable:
            continue
        # bash runs nothing from a line with a syntax error, so our reading of one does not matter.
        if (reference := reference_reading(text)) is not None:
            assert ours == reference, text
            compared += 1
    assert compared > 40
