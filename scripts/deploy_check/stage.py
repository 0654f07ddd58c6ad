"""Containers played by processes.

Each gets a loopback address of its own, so ports stay as they are written, and a folder that
stands for its file system. Only host names and paths are rewritten.
"""

import os
import random
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ["DEUCE_BINARY"])
PATIENCE = 180


class Failure(Exception):
    pass


def expect(holds: object, what: str) -> None:
    if not holds:
        raise Failure(f"expected that {what}")


def passed(what: str) -> None:
    print(f"ok: {what}", flush=True)


@dataclass
class Container:
    name: str
    command: list[str]
    env: dict[str, str]
    mounts: dict[str, Path] = field(default_factory=dict)
    # Each is a command to run inside, or a URL that must answer 200.
    live: list[str] | str | None = None
    ready: list[str] | str | None = None
    grace: int = 30


class Stage:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Host name to container name.
        self.hosts: dict[str, str] = {}
        self._network = f"127.{random.randint(1, 254)}.{random.randint(0, 255)}"
        self._addresses: dict[str, str] = {}
        self._running: dict[str, subprocess.Popen[bytes]] = {}
        (self.directory("bin") / "deuce").symlink_to(BINARY)
        stand_ins = Path(__file__).parent / "stand-ins"
        self._path = f"{folder}/bin:{ROOT}/deploy/bin:{os.environ['PATH']}:{stand_ins}"

    def directory(self, name: str) -> Path:
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def address(self, name: str) -> str:
        return self._addresses.setdefault(name, f"{self._network}.{len(self._addresses) + 1}")

    def run(
        self, command: Sequence[str | Path], env: Mapping[str, str] = {}, stdin: str = ""
    ) -> str:
        """Runs a tool, with none of the caller's own settings or clusters, for its output."""
        env = {"PATH": self._path, "HOME": str(self.folder), **env}
        done = subprocess.run(
            command,
            env=env,
            input=stdin,
            cwd=ROOT,
            text=True,
            capture_output=True,
            timeout=2 * PATIENCE,
            check=False,
        )
        if done.returncode != 0:
            raise Failure(f"{command[0]} failed: {done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done.stdout

    def execute(self, container: Container, command: list[str]) -> str:
        return self.run(*self._inside(container, command))

    def passes(self, container: Container, probe: list[str] | str | None) -> bool:
        if isinstance(probe, str):
            probe = ["curl", "--fail", "--silent", "--max-time", "5", probe]
        try:
            self.execute(container, probe or ["false"])
        except Failure:
            return False
        return True

    def start(self, container: Container) -> None:
        self.launch(container.name, *self._inside(container, container.command))

    def launch(self, name: str, command: list[str], env: Mapping[str, str] = {}) -> None:
        with (self.folder / f"{name}.log").open("a") as log:
            self._running[name] = subprocess.Popen(
                command,
                env={"PATH": self._path, **env},
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def wait_for(self, container: Container, probe: list[str] | str | None) -> None:
        self.wait_until(container.name, lambda: self.passes(container, probe))

    def wait_until(self, name: str, holds: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not holds():
            if self._running[name].poll() is not None or time.monotonic() > deadline:
                raise Failure(f"{name} did not come up: {self.log(name)[-2000:]}")
            time.sleep(0.3)

    def stop(self, containers: Sequence[Container]) -> None:
        for container in containers:
            expect(self._running[container.name].poll() is None, f"{container.name} still runs")
            self._running[container.name].terminate()
        for container in containers:
            process = self._running[container.name]
            with suppress(subprocess.TimeoutExpired):
                process.wait(container.grace)
            expect(process.returncode == 0, f"{container.name} ends cleanly in {container.grace} s")

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text()

    def kill_all(self) -> None:
        for process in self._running.values():
            if process.poll() is None:
                # PostgreSQL's children have sessions of their own, and only this ends them too.
                quits = "postgres" in str(process.args)
                process.send_signal(signal.SIGQUIT if quits else signal.SIGKILL)
                process.wait()

    def _inside(self, container: Container, command: list[str]) -> tuple[list[str], dict[str, str]]:
        root = self.directory(f"roots/{container.name}")
        for target, source in container.mounts.items():
            link = root / target.lstrip("/")
            link.parent.mkdir(parents=True, exist_ok=True)
            if not link.is_symlink():
                link.symlink_to(source)

        def remap(text: str) -> str:
            text = re.sub(r"(?<![\w/:.])/(?=[a-z])", f"{root}/", text)
            text = re.sub(r"\b(0\.0\.0\.0|127\.0\.0\.1)\b", self.address(container.name), text)
            for host, name in self.hosts.items():
                text = re.sub(rf"(?<![\w-]){host}(?=:\d)", self.address(name), text)
            return text

        env = {name: remap(value) for name, value in container.env.items()}
        return [remap(word) for word in command], {"TMPDIR": str(self.directory("tmp")), **env}


@contextmanager
def open_stage() -> Iterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="deuce-deploy-") as folder:
        if os.geteuid() == 0:
            # PostgreSQL then runs as `nobody`.
            os.chmod(folder, 0o711)
        stage = Stage(Path(folder))
        try:
            yield stage
        finally:
            stage.kill_all()
