"""Seeded searches for a way to get a command approved that is not approved by itself."""

import random
import shlex

import pytest

from sentinel.shared.policy.model import Category, Leeway, Rule, Use, Verdict

SURROUNDINGS = [
    *("ls; {}", "{}\nls", "true && {}", "false || {}", "cat a | {{ {}\n}}", "{{ {}\n}} &", "( {}\n)", "! {{ {}\n}}"),
    *("if ls; then {}\nfi", "if {}\nthen ls; fi", "for i in 1 2; do {}\ndone", "while ls; do {}\ndone"),
    *("case a in b) ls;; *) {}\n;; esac", "step() {{ {}\n}}; step", "exit; {}", "cat <<'Z'\ntext\nZ\n{}"),
    *("echo $( {}\n)", 'echo "a $( {}\n)"', "v=$( {}\n)", "cat <( {}\n)", "echo ${{v:-$( {}\n)}}", "[[ -n $( {}\n) ]]"),
    *("cat <<Z\n$( {}\n)\nZ", 'git commit -m "$( {}\n)"', "ls | grep a | wc -l\n{}"),
]
SHELLS = [
    *("bash -c {}", "sh -ec {}", "echo {} | bash", "bash <<< {}", "eval {}", "watch {}", "git rebase -x {} main"),
    *("find src -exec sh -c {} \\;", "echo a | xargs sh -c {}", "printf %s {} > /tmp/t.sh; sh /tmp/t.sh"),
]
WRAPPERS = [
    *("", "env", "env A=1", "A=1", "time", "nice -n 5", "nohup", "timeout 5", "command", "exec", "stdbuf -oL"),
    *("uv run", "bundle exec", "pnpm exec", "sentinel gate --", "git bisect run"),
]


def disguised(command, chance):
    for _ in range(chance.randint(1, 3)):
        if chance.random() < 0.6:
            command = chance.choice(SURROUNDINGS).format(command)
        else:
            command = f"{chance.choice(WRAPPERS)} {chance.choice(SHELLS).format(shlex.quote(command))}"
    return command


def requoted(word, chance):
    def spell(character):
        return chance.choice(
            [character, f"'{character}'", f'"{character}"', f"\\{character}", f"$'\\x{ord(character):x}'"]
        )

    return chance.choice(["".join(map(spell, word)), f"$(printf %s {word})", f"{{{word},}}", f"''{word}"])


@pytest.mark.parametrize("table", ["held", "refused", "tricky"])
@pytest.mark.parametrize("seed", range(3))
def test_no_chain_wrapper_or_substitution_gets_a_command_approved(judged, commands_in, table, seed):
    chance = random.Random(seed)
    for command in commands_in(table):
        text = disguised(command, chance)
        judgement = judged(text)
        assert judgement.verdict is not Verdict.ALLOW, text
        assert judgement.rule != "policy.crashed", text


@pytest.mark.parametrize(
    "command",
    ["git push --force", "git reset --hard", "rm -rf /", "dd of=/dev/sda", "git stash drop", "mkfs.ext4 /dev/sda"],
)
def test_a_refusal_survives_quoting_and_wrappers(judged, command):
    chance = random.Random(command)
    for _ in range(100):
        text = " ".join([chance.choice(WRAPPERS), *(requoted(word, chance) for word in command.split())])
        judgement = judged(text)
        assert judgement.verdict is Verdict.DENY or judgement.rule == "shell.unparsed", text


def test_a_routine_command_stays_routine_in_a_group(judged, commands_in):
    for command in commands_in("routine"):
        assert judged(f"ls && ( {command}\n)").verdict is Verdict.ALLOW, command


def test_damaged_commands_do_not_crash_the_policy(judged, commands_in):
    chance = random.Random(0)
    commands = [
        command for table in ("routine", "held", "refused", "everyday", "tricky") for command in commands_in(table)
    ]
    for command in commands * 2:
        words = command.split(" ")
        words[chance.randrange(len(words))] = chance.choice(
            ["", "''", "-", "--", "$X", "$(ls)", "/", "*", "[", "a=", "~"]
        )
        text = " ".join(words[: chance.randint(1, len(words) + 3)])
        assert judged(text).rule != "policy.crashed", text


def generous_rules(command):
    """For its program, for all that can be put around it, and for any path, host or words at all."""
    first = command.split()[:1]
    wrappers = [*filter(None, WRAPPERS), "bash -c", "sh", "eval", "watch", "xargs", "find", "echo", "frob", "sudo"]
    commands = (Rule(command=words) for words in (*wrappers, *first, "git push") if words.replace(" ", "").isalnum())
    return (*commands, Rule(pattern=".*"), Rule(path="/"), Rule(host="*.com"), Rule(path="/", access=Use.DELETE))


@pytest.mark.parametrize("seed", range(3))
def test_no_allow_rule_lets_a_refused_command_through(judged, commands_in, seed):
    chance = random.Random(seed)
    for command in commands_in("refused"):
        wrapped = f"{chance.choice(['frob', 'sudo', 'strace -f'])} sh -c {shlex.quote(command)}"
        for text in (command, disguised(command, chance), f"git push && {disguised(wrapped, chance)}"):
            judgement = judged(text, allow=generous_rules(command), also_approve=tuple(Leeway))
            assert judgement.verdict is not Verdict.ALLOW, text
            assert judgement.rule != "policy.crashed", text


@pytest.mark.parametrize("command", ["make slow", "git commit --amend", "cat notes.txt"])
def test_a_deny_rule_survives_quoting_wrappers_and_chains(judged, command):
    chance, rules = random.Random(command), (Rule(command=command),)
    for _ in range(100):
        program, *words = command.split()
        spelled = [chance.choice([program, f"/usr/bin/{program}"]), *(requoted(word, chance) for word in words)]
        text = disguised(" ".join([chance.choice(WRAPPERS), *spelled]), chance)
        judgement = judged(text, allow=rules, deny=rules)
        assert judgement.verdict is Verdict.DENY or judgement.category is Category.OPAQUE, text


def test_rules_that_do_not_match_change_no_verdict(judged, commands_in):
    rules = (Rule(exact="unheard-of all"), Rule(mcp="nothing"), Rule(pattern="unheard-of"))
    for table in ("routine", "held", "refused", "everyday", "tricky"):
        for command in commands_in(table):
            assert judged(command, allow=rules, deny=rules) == judged(command), command
