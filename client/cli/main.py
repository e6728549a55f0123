"""The `sentinel` command."""

from sentinel.client.cli.group import Group

main = Group(
    "sentinel",
    help="See and steer what Sentinel does. Start it with `sentinel-supervisor start`, or try `sentinel demo`.",
    modules={
        "status": "status",
        "top": "views",
        "inbox": "inbox",
        "approve": "inbox",
        "refuse": "inbox",
        "next": "jump",
        "log": "log",
        "events": "events",
        "pause": "pause",
        "resume": "pause",
        "off": "pause",
        "on": "pause",
        "check": "check",
        "explain": "explain",
        "set": "set",
        "profile": "profile",
        "suggest": "suggest",
        "trust": "trust",
        "install": "install",
        "uninstall": "install",
        "run": "run",
        "doctor": "doctor",
        "demo": "views",
    },
)
