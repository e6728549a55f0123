"""The `sentinel` command."""

from sentinel.client.cli.group import Group

main = Group(
    "sentinel",
    help="See and steer what Sentinel does. Start it with `sentinel-supervisor start`, or try `sentinel demo`.",
    modules={
        "status": "status",
        "top": "views",
        "log": "log",
        "events": "events",
        "pause": "pause",
        "resume": "pause",
        "check": "check",
        "explain": "explain",
        "demo": "views",
    },
)
