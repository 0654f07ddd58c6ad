import signal
import sys

from . import compose, image, kubernetes, systemd
from .stage import Failure, open_stage

CHECKS = {
    "image": image.check,
    "systemd": systemd.check,
    "compose": compose.check,
    "kubernetes": kubernetes.check,
}


def main(names: list[str]) -> None:
    if not set(names) <= set(CHECKS):
        sys.exit(f"error: expected any of {', '.join(CHECKS)}")
    # So that the stage still ends its processes.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for name in names or CHECKS:
        print(f"== {name}", flush=True)
        try:
            with open_stage() as stage:
                CHECKS[name](stage)
        except Failure as failure:
            sys.exit(f"error: {name}: {failure}")


main(sys.argv[1:])
