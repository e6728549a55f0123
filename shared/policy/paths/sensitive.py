"""Which files hold secrets, and which decide what an agent may do.

Names match in any folder and any letter case: other people have home folders too, and macOS ignores case.
"""

import os
import re
from fnmatch import fnmatchcase

from sentinel.shared.policy.model import Place
from sentinel.shared.policy.place import is_within


def _any_component(names: str) -> re.Pattern[str]:
    return re.compile(rf"/(?:{'|'.join(names.split())})(?:/|$)", re.IGNORECASE)


_SECRET_STORES = _any_component(r"""
    \.ssh \.aws \.azure \.gnupg \.kube \.oci \.password-store \.mozilla \.pki keychains
    \.config/(?:gh|glab-cli|gcloud|hub|op|doctl|rclone|sops|heroku|netlify|stripe|github-copilot)
    \.config/(?:google-chrome|chromium|bravesoftware) application\ssupport/(?:google|firefox)
    \.local/share/keyrings \.docker/config\.json \.m2/settings\.xml \.gradle/gradle\.properties \.terraformrc
    \.claude\.json \.(?:codex|composer)/auth\.json opencode/auth\.json \.gemini/oauth_creds\.json huggingface/token
    \.[_a-z]*_history [._]netrc \.npmrc \.pypirc \.pgpass \.my\.cnf \.git-credentials \.vault-token \.s3cfg \.boto
    \.htpasswd \.dockercfg \.envrc \.dev\.vars \.fly/config\.yml
    etc/(?:g?shadow-?|sudoers(?:\.d)?|ssl/private|ssh/ssh_host_\w+_key|kubernetes|wireguard) run/secrets
    proc/[^/]+/(?:task/[^/]+/)?(?:environ|mem)
""")
_SECRET_FILE = re.compile(
    r"""
      \.env(?:[._*~-].*)? | .*\.env
    | id_(?:rsa|dsa|ecdsa|ed25519|\*)(?!.*\.pub$).* | (?:deploy|private|ssh)[_-]?key(?:\.txt|\.json)?
    | .*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|ovpn|tfvars|tfstate|tfstate\.backup|secret|token)
    | (?:.*[._-])?(?:secrets?|credentials?|creds|passwords?|api[_-]?keys?|kubeconfig)
      (?:[._-][\w.-]*)?\.(?:json|ya?ml|toml|ini|txt|csv|enc|properties|conf|xml)
    | \.?(?:secrets?|credentials|kubeconfig) | \.token | token\.(?:json|txt)
    | .*(?:service[_-]?account|adminsdk).*\.json | .*[_-]key\.json | wp-config\.php
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_SECRETS_FOLDER = re.compile(r"/\.?(?:secrets|credentials)/[^/]*[^/.]$", re.IGNORECASE)
_TEMPLATE = re.compile(r"[._-](?:example|sample|template|tmpl|dist|defaults|schema)(?:\.\w+)?$", re.IGNORECASE)
_SOURCE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|rb|[ch](?:pp)?|cc|cs|swift|md|rst|html|s?css|vue|svelte)$")

_GUARDED = _any_component(r"""
    \.agentsentinel(?:\.ya?ml)? (?:tmux[_-])?sentinel[\w.-]*\.(?:service|plist) site-packages/sentinel
    bin/sentinel(?:-supervisor)?
    \.git \.gitconfig \.config/git \.githooks \.husky \.envrc \.config/direnv \.tmux\.conf \.config/tmux tmux-\d+
    \.claude(?:\.json)? \.mcp\.json claude-?code/managed-settings\.json \.codex etc/codex \.gemini \.qwen \.cursor
    \.opencode opencode\.jsonc? \.config/(?:opencode|goose|amp|crush) \.?crush\.json \.aider\.conf\.yml \.copilot
    \.factory \.kiro \.windsurf \.continue \.github/hooks \.vscode/(?:settings|tasks|mcp)\.json
""")

_LINKED_SETTINGS = (
    *(".agentsentinel.yaml", ".agentsentinel", ".gitconfig", ".tmux.conf"),
    *(".claude", ".claude/settings.json", ".codex", ".codex/config.toml"),
)

# What a glob is tried against, since the files that it matches when it runs may not be there yet.
_HIDDEN_SECRETS = (".env", ".env.local", ".env.production", ".ssh", ".aws", ".gnupg", ".netrc", ".npmrc", ".kube")
_HIDDEN_GUARDS = (".git", ".claude", ".codex", ".envrc", ".mcp.json", ".agentsentinel", ".agentsentinel.yaml")
_HIDDEN_GLOB = re.compile(r"/(\.[^/]*[*?\[][^/]*)")

_SECRET_VARIABLE = re.compile(
    r"SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|APIKEY|(?:^|_)(?:TOKEN|PASS|PAT|DSN|AUTH)$|_KEY(?:_ID)?$|_PWD$"
    r"|^(?:DATABASE|DB|REDIS|MONGO\w*|POSTGRES\w*)_UR[LI]$|WEBHOOK"
)


def is_secret(path: str) -> bool:
    name = path.rpartition("/")[2]
    if in_secret_store(path) or _glob_may_match(path, _HIDDEN_SECRETS):
        return True
    if is_source_code(name) or _TEMPLATE.search(name):
        return False
    return bool(_SECRET_FILE.fullmatch(name[-255:]) or _SECRETS_FOLDER.search(path))


def in_secret_store(path: str) -> bool:
    return bool(_SECRET_STORES.search(path))


def is_source_code(path: str) -> bool:
    return bool(_SOURCE.search(path))


def holds_secrets(folder: str, home: str) -> bool:
    """Whether reading everything below `folder` would take in the usual stores of keys."""
    folder = folder.removesuffix("/*") or "/"
    below_home = (".config", ".local/share", ".docker", ".claude", ".codex", ".gemini", "Library")
    stores = ("/etc/ssh", "/etc/ssl", "/root", "/proc", "/run", *(f"{home}/{name}" for name in below_home))
    return any(is_within(store, folder) for store in stores)


def is_guarded(path: str) -> bool:
    return bool(_GUARDED.search(path)) or _glob_may_match(path, _HIDDEN_GUARDS)


def is_linked_setting(path: str, place: Place) -> bool:
    """Whether a guarded file in the home folder is a link to `path`, as with a repository of dotfiles."""
    links = (link for name in _LINKED_SETTINGS if os.path.islink(link := f"{place.home}/{name}"))
    return any(is_within(path, os.path.realpath(link)) for link in links)


def is_secret_variable(name: str) -> bool:
    return bool(_SECRET_VARIABLE.search(name))


def hidden_names_matching(pattern: str) -> list[str]:
    """The sensitive dot files that a pattern matches where, as in `find`, a `*` matches a leading dot.

    A pattern that matches everything singles out none.
    """
    if not pattern.strip("*") or pattern == "*.*":
        return []
    return [name for name in (*_HIDDEN_SECRETS, *_HIDDEN_GUARDS) if fnmatchcase(name, pattern.lower())]


def _glob_may_match(path: str, names: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in _HIDDEN_GLOB.findall(path) for name in names)
