from sentinel.shared.agents.journal import Journal


def test_gives_each_whole_line_once_from_the_last_turn_on(tmp_path):
    path = tmp_path / "log"
    path.write_bytes(b"turn 1\nold\nturn 2\n" + b"x" * 100_000 + b"\nhal")
    journal = Journal(str(path), b"turn")
    assert journal.news() == ([b"turn 2", b"x" * 100_000], False)
    assert journal.news() == ([], True)
    with path.open("ab") as file:
        file.write(b"f\n")
    assert journal.news() == ([b"half"], True)


def test_starts_again_when_the_file_shrinks(tmp_path):
    path = tmp_path / "log"
    path.write_bytes(b"a long line\n")
    journal = Journal(str(path), b"turn")
    journal.news()
    path.write_bytes(b"new\n")
    assert journal.news() == ([b"new"], False)


def test_reads_a_bounded_tail_in_whole_lines(tmp_path):
    path = tmp_path / "log"
    line = b"x" * 999
    path.write_bytes(b"turn\n" + (line + b"\n") * 10_000)
    lines, _ = Journal(str(path), b"turn").news()
    assert set(lines) == {line}
    assert len(lines) < 5000
