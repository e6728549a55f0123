"""Judges an assignment: some variables make a harmless program run another, or write elsewhere."""

import re

from sentinel.shared.policy.inquiry import Inquiry
from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths import zones
from sentinel.shared.policy.paths.access import Access, Position, check
from sentinel.shared.policy.paths.mentions import check_mentioned


def _one_of(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns.split()))


_STEERS_PROGRAMS = _one_of(r"""
    LD_\w+ DYLD_\w+ GCONV_PATH BASH\w* ENV IFS CDPATH GLOBIGNORE EXECIGNORE SHELLOPTS PS[0-4] PROMPT_COMMAND ZDOTDIR
    HOME PWD OLDPWD XDG_CONFIG_\w+ SHELL POSIXLY_CORRECT \w*PAGER \w*EDITOR VISUAL BROWSER LESS\w* MANOPT
    GIT_\w+ SSH_\w+ \w*ASKPASS \w+_(?:COMMAND|CMD|WRAPPER|RUNNER|LINKER|LAUNCHER|RSH|SHELL|EXECUTABLE|BINARY)
    \w+_(?:OPTIONS|OPTS|ADDOPTS|CONFIG_PATH) (?i:npm_config_\w+) YARN_\w+ NODE_REPL_\w+
    GZIP BZIP2? XZ_OPT (?:UN)?ZIP(?:OPT)?
    PYTHON(?:STARTUP|HOME|INSPECT|BREAKPOINT|USERBASE) PYTEST_PLUGINS PERL5\w+ RUBYOPT RUBYLIB AWK\w*PATH
    CC CXX CPP LD AR AS FC MAKE MAKEFILES \w*RUSTC RUSTDOC RUSTFMT \w*FLAGS GOENV GOROOT GOPROXY GOCACHEPROG
    DOCKER_(?:HOST|CONTEXT|CONFIG) KUBECONFIG (?i:\w+_proxy) \w+_INDEX(?:_URL)? CURL_HOME WGETRC
""")
_HARMLESS = _one_of(r"""
    \w*PAGER=(?:cat|less|) \w*EDITOR=(?:true|:|cat) BROWSER=(?:none|true|) GOPROXY=off ENV=\w*
    GIT_(?:AUTHOR|COMMITTER)_\w+=.* GIT_(?:TERMINAL_PROMPT|OPTIONAL_LOCKS|TRACE\w*|CONFIG_NOSYSTEM|MERGE_AUTOEDIT)=\w*
    GIT_CONFIG_(?:GLOBAL|SYSTEM)=/dev/null (?:CC|CXX)=(?:gcc|g\+\+|clang|clang\+\+|cc|c\+\+)(?:-\d+)?
    NODE_OPTIONS=(?:\s*+--(?:max[-_]old[-_]space[-_]size=\d++|experimental-vm-modules|no-warnings|enable-source-maps))*
    NODE_OPTIONS=--(?:openssl-legacy-provider|trace-warnings|trace-deprecation|no-deprecation)
    \w+_(?:OPTS|OPTIONS)=(?:\s*+-X(?:mx|ms|ss)\w++)* [AUT]B?SAN_OPTIONS=(?:\w++=\d++:?)*
    GOFLAGS=(?:\s*+-(?:mod|count|tags|buildvcs|p|race|v|trimpath)(?:=[\w,]++)?)* MAKEFLAGS=-j\s?\d*
    (?:C|CXX|CPP|LD|RUST|RUSTDOC)FLAGS=(?:\s*+-(?:[OgDAl]\s?[\w=:-]*+|W[\w=-]++|std=[\w+]++|fsanitize=[\w,]++|fPIC))*
""")
_TOOLCHAINS = _one_of(r"\w+_HOME GOPATH GO(?:MOD)?CACHE VIRTUAL_ENV PKG_CONFIG_PATH \w+_CACHE_DIR NVM_DIR")
_PROGRAM_FOLDER = re.compile(r".*/(?:\.?bin|sbin|shims)/?")
_SUBSCRIPT_WITH_COMMAND = re.compile(r"\$\(|`")


def is_program_folder(folder: str, inquiry: Inquiry) -> bool:
    """Whether programs are installed in this resolved folder, so that they can be taken at their names."""
    place = inquiry.place
    is_scratch = zones.in_workspace(folder, place) and not zones.in_project(folder, place)
    return bool(_PROGRAM_FOLDER.fullmatch(folder)) and (not is_scratch or "env" in folder)


def check_value(inquiry: Inquiry, value: str) -> None:
    """Bash runs the substitution in `a[$(command)]` wherever it takes the value for a number or a name."""
    if _SUBSCRIPT_WITH_COMMAND.search(value.partition("[")[2]):
        inquiry.report(Category.OPAQUE, "shell.subscript", value)


def check_assignment(inquiry: Inquiry, name: str, value: str, position: Position, *, exported: bool) -> None:
    """`exported` where a program is sure to see it. Those that steer programs are often exported already."""
    assignment = f"{name}={value}"
    check_value(inquiry, value)
    if name == "PATH":
        folders = [folder for entry in value.split(":") for folder in position.resolve(entry)]
        if not all(is_program_folder(folder, inquiry) for folder in folders):
            inquiry.report(Category.UNKNOWN, "environment.path", assignment)
    elif _STEERS_PROGRAMS.fullmatch(name):
        if not _HARMLESS.fullmatch(assignment):
            inquiry.report(Category.UNKNOWN, "environment.steers", assignment)
    elif _TOOLCHAINS.fullmatch(name):
        check(inquiry, Access.READ, value, position)
    elif exported or name in ("TMPDIR", "PYTHONPATH", "NODE_PATH"):
        check_mentioned(inquiry, value, position)
