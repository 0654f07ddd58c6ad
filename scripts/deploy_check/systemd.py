"""The unit's command and settings. Its sandbox needs systemd itself, and is not run."""

import re

from .rehearsal import OPERATOR, rehearse_alone
from .stage import BINARY, ROOT, Container, Stage


def values(key: str) -> list[str]:
    return re.findall(rf"^{key}=(.*)", (ROOT / "deploy/deuce.service").read_text(), re.MULTILINE)


def check(stage: Stage) -> None:
    command = values("ExecStart")[0].split()
    env = dict(setting.split("=", 1) for setting in values("Environment"))
    state = f"/var/lib/{values('StateDirectory')[0]}"
    container = Container(
        "deuce",
        command,
        env | OPERATOR,
        mounts={command[0]: BINARY, state: stage.directory("state")},
        ready=f"http://{env['DEUCE_LISTEN']}/q/health/ready",
        grace=int(values("TimeoutStopSec")[0]),
    )
    rehearse_alone(stage, container)
