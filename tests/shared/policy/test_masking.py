import pytest

from sentinel.shared.policy.masking import mask

TAIL = "a1B2" * 9


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        *(
            ("echo {} é", prefix + TAIL)
            for prefix in ("ghp_", "github_pat_", "sk-ant-", "sk-", "xoxb-", "npm_", "AIza")
        ),
        ("aws --key {}", "AKIA" + "A1" * 8),
        ("echo {}", f"eyJ{TAIL}.eyJ{TAIL}.{TAIL}"),
        ("login --password {} -v", "hunter2"),
        ("login --db-password={}", "hunter2"),
        ("login --api-key '{}'", "two words"),
        ("TOKEN={} make", "hunter2"),
        ('export AWS_SECRET_ACCESS_KEY="{}"; ls', "a/b c"),
        ("PGPASSWORD={} psql", "hunter2"),
        ("STRIPE_KEY={}", "hunter2"),
        ("curl -H 'Authorization: Bearer {}' a", "hunter2"),
        ('curl -H "X-Api-Key: {}" a', "hunter2"),
        ("curl -s -u me:{} a", "hunter2"),
        ("curl 'https://example.com/?access_token={}&a=1'", "hunter2"),
        ("""curl -d '{{"password": "{}"}}' a""", "hunter2"),
        ("git clone https://me:{}@example.com/a", "p@ss"),
        ("psql postgres://:{}@db/a", "hunter2"),
        ("mysql -u root -p{} shop", "hunter2"),
        ("docker login -u me -p {}", "hunter2"),
        ("echo '-----BEGIN RSA PRIVATE KEY-----{}-----END RSA PRIVATE KEY-----'", "\nabc\ndef\n"),
        ("-----BEGIN PRIVATE KEY-----{}", "\ncut short"),
    ],
)
def test_hides_only_the_secret(template, secret):
    masked = mask(template.format(secret))
    assert masked == template.format("***")
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "",
        "mkdir -p a && ssh -p 22 me@example.com",
        "git commit -m 'Fix the password reset token'",
        "git show 0123456789abcdef0123456789abcdef01234567",
        'TOKEN=$(cat a) PASSWORD="$B" make',
        'curl -H "Authorization: Bearer $TOKEN" http://localhost:3000/a@b',
        "docker login --password-stdin -u me",
        "run --max-tokens=5 --tokenizer bpe",
        "git checkout task-runner-and-other-long-words",
        "echo \udc80",
    ],
    ids=ascii,
)
def test_leaves_ordinary_commands_alone(text):
    assert mask(text) == text
