import re

from tests.support.rig import REPOSITORY


def test_no_group_is_repeated_possessively():
    """Before 3.11.5, Python matches `(?:a|b)*+` wrongly. `(?>(?:a|b)*)` means the same."""
    sources = [*REPOSITORY.glob("shared/**/*.py"), *REPOSITORY.glob("shared/**/*.toml")]
    assert [path.name for path in sources if re.search(r"(?<!\\)\)[*+?]\+", path.read_text())] == []
