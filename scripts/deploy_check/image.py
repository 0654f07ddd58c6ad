"""What the images add to a container, and the checks of the Dockerfile."""

import json
import re
from dataclasses import dataclass

from .rehearsal import OPERATOR, rehearse_alone
from .stage import ROOT, Container, Stage, expect, passed

DEUCE = "deuce:local"
DOCKERFILE = (ROOT / "deploy/Dockerfile").read_text()


@dataclass
class Image:
    entrypoint: list[str]
    command: list[str]
    env: dict[str, str]

    def container(
        self,
        stage: Stage,
        name: str,
        entrypoint: list[str] | None,
        command: list[str] | None,
        env: dict[str, str],
    ) -> Container:
        """As in Docker and Kubernetes, a new entrypoint also drops the image's command."""
        default = [] if entrypoint else self.command
        words = (entrypoint or self.entrypoint) + (command or default)
        container = Container(name, words, self.env | env)
        if folder := self.env.get("DEUCE_DATA_DIR"):
            container.mounts[folder] = stage.directory(f"data/{name}")
        return container


def instructions(name: str) -> list[str]:
    """Those of the Dockerfile's last stage."""
    return re.findall(rf"^{name} (.*)", DOCKERFILE.rsplit("\nFROM ", 1)[1], re.MULTILINE)


IMAGES = {
    DEUCE: Image(
        json.loads(instructions("ENTRYPOINT")[0]),
        json.loads(instructions("CMD")[0]),
        dict(setting.split("=", 1) for setting in instructions("ENV")),
    ),
    "docker.io/library/mongo:7.0": Image([], [], {}),
    "docker.io/library/redis:8": Image([], [], {}),
    "docker.io/library/postgres:18": Image(
        ["postgres-entrypoint"], [], {"PGDATA": "/var/lib/postgresql/18/docker"}
    ),
}


def check(stage: Stage) -> None:
    expect(re.match(r"[1-9]\d*:", instructions("USER")[0]), "the image's user is a number, not 0")
    rust = re.findall(r'rust-version = "(.*)"', (ROOT / "Cargo.toml").read_text())[0]
    expect(f"/rust:{rust}-" in DOCKERFILE, f"the image is built with Rust {rust}")

    allowed = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    copies = re.findall(r"^COPY (?!--from)(?:--\S+ )*(.*) \S+$", DOCKERFILE, re.MULTILINE)
    copied = {source.removesuffix("/*") for copy in copies for source in copy.split()}
    expect(copied == set(allowed), f"the Dockerfile copies what .dockerignore allows: {copied}")
    embedded = [
        (source.parent / path).resolve()
        for source in ROOT.glob("crates/*/src/**/*.rs")
        for path in re.findall(r'include_(?:str|bytes)!\(\s*"(.*?)"', source.read_text())
    ]
    for file in embedded:
        is_copied = any(file.is_relative_to(ROOT / path) for path in copied)
        expect(is_copied, f"{file}, which the binary embeds, is in the build's context")
    passed(f"the build's context holds the {len(embedded)} files that the binary embeds")

    container = IMAGES[DEUCE].container(stage, "deuce", None, None, OPERATOR)
    container.ready = ["deuce-ready"]
    rehearse_alone(stage, container)
