from sentinel.client.wording import duration, inert, table


def test_an_agents_text_cannot_drive_the_terminal():
    assert inert("a\x1b]0;title\x07\nb\x9b\u202ec\r é漢") == "a\\x1b]0;title\\x07⏎b\\x9b\\u202ec\\r é漢"
    assert table([["\x1b[2J", 1], ["long enough", 22]]) == "\\x1b[2J      1\nlong enough  22"


def test_durations():
    assert [duration(seconds) for seconds in (-3, 59, 60, 7300, 200_000)] == ["0s", "59s", "1m", "2h", "2d"]
