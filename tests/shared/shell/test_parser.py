import pytest

from sentinel.shared.shell import syntax
from sentinel.shared.shell.commands import simple_commands
from sentinel.shared.shell.parser import parse


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("", []),
        ("a 'b c' \"d\"e f\\ g # h", [["a", "b c", "de", "f g"]]),
        ("A=1 a > f; b && c | d &", [["a"], ["b"], ["c"], ["d"]]),
        ('a "$(b c)" $d', [["a", '"$(b c)"', "$d"], ["b", "c"]]),
        ("a ${x:-$(b)} <(c)", [["a", "${x:-$(b)}", "<(c)"], ["b"], ["c"]]),
        ("if a; then b; elif c; then d; else e; fi", [["a"], ["b"], ["c"], ["d"], ["e"]]),
        ("for x in $(a); do b; done; f() { c; }", [["a"], ["b"], ["c"]]),
        ("case $(a) in x) b;; *) c;; esac", [["a"], ["b"], ["c"]]),
        ("[[ -n $(a) ]] && [ -f b ]", [["a"], ["[", "-f", "b", "]"]]),
        ("export A=$(b)", [["export", "A=$(b)"], ["b"]]),
        ("a $'\\x72\\155\\n'", [["a", "rm\n"]]),
        ("a <<E\n$(b)\nE\nc", [["a"], ["b"], ["c"]]),
        ("a <<'E'\n$(b)\nE", [["a"]]),
        ("python - <<'E'\nx\nE", [["python", "-"]]),
        ("git ls-tree o:$a/$b/", [["git", "ls-tree", "o:$a/$b/"]]),
        ("ls | grep a | wc -l\nrm x > y", [["ls"], ["grep", "a"], ["wc", "-l"], ["rm", "x"]]),
    ],
)
def test_lists_every_simple_command(text, commands):
    assert simple_commands(text) == commands


@pytest.mark.parametrize(
    "text",
    [
        "ls\n\\rm x",
        "cat <<E\n`rm x`\nE",
        "cat <<E\n  $(rm x)\nE",
        "echo `ls` `rm x`",
        "echo `echo \\`rm x\\``",
        "echo ${x:-`rm x`}",
        "echo ${x#$(rm x)}",
        "cat <<'E'\n E\necho '\nE\nrm x\n#'",
        "grep == a > f; rm x ]",
        "echo $'a\\\\' ; rm x #'",
        "coproc rm x",
        "time { rm x; }",
        "time (rm x)",
        "( (rm x) )",
        "ls <(ls)#; rm x",
        "ls\rrm x",
    ],
)
def test_a_command_that_the_grammar_overlooks_is_found_or_the_text_declined(text):
    commands = simple_commands(text)
    assert commands is None or ["rm", "x"] in commands


@pytest.mark.parametrize(
    "text",
    [
        "git push 2>/dev/null --force",
        "git push --for\\\nce",
        "cat <<E\na\\\nE\nls\nE",
        "[ a > b ]",
        "echo 0>f",
        "python -<<E\nx\nE",
        "!$a b",
        "echo ${a:-\\$(b)}",
        "case a in& a) b;; esac",
        "a|" * 20_000,
        "echo 'open",
        "echo \udc80",
        "echo $'\\0'",
        "echo " + "a" * syntax.MAX_BYTES,
        "echo " + "$(echo " * 33 + ")" * 33,
        "( " * 5000 + "ls" + " )" * 5000,
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_declines_what_it_could_misread(text):
    with pytest.raises(syntax.Unparseable):
        parse(text)


def test_reads_nesting_up_to_the_limit_and_chains_of_any_length():
    assert len(simple_commands("echo " + "$(echo " * 31 + ")" * 31)) == 32
    assert len(simple_commands(" && ".join(["ls"] * 2000))) == 2000


def test_survives_the_code_points_that_crash_the_grammar():
    assert simple_commands("echo {1\U0010ffff..2} é") == [["echo", "{1\U0010ffff..2}", "é"]]


def test_a_redirect_belongs_to_the_last_command_of_a_chain():
    chain = parse("a && b > f")
    assert chain.first.redirects == ()
    assert [redirect.target.source for redirect in chain.rest[0][1].redirects] == ["f"]


def test_a_pipe_after_a_here_document_binds_tighter_than_and():
    chain = parse("a <<E | b && c\nx\nE")
    assert [stage.words[0].source for stage in chain.first.stages] == ["a", "b"]
    assert chain.rest[0][0] == "&&"
