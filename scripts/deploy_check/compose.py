"""docker-compose.yml, as Compose itself reads it."""

import json
from pathlib import Path
from typing import Any

from .image import IMAGES
from .rehearsal import OPERATOR, rehearse_cluster, service_of, smoke
from .stage import Container, Stage, expect, passed


def check(stage: Stage) -> None:
    config = ["docker-compose", "--env-file", "/dev/null", "config", "--format", "json"]
    services = json.loads(stage.run(config, OPERATOR).replace("$$", "$"))["services"]
    published = [name for name, service in services.items() if "ports" in service]
    expect(published == ["gateway"], f"only the gateway is published, not {published}")
    passed("Compose accepts the file, and publishes only the gateway")

    stage.hosts = {name: name for name in services}
    containers = {name: container(stage, name, service) for name, service in services.items()}
    maker = containers.pop("secrets")
    stage.execute(maker, maker.command)
    first = contents(maker)
    stage.execute(maker, maker.command)
    expect(contents(maker) == first, "a second start keeps the secrets")
    passed("the first start makes the secrets, and the second keeps them")

    url = f"http://{stage.address('gateway')}:{services['gateway']['ports'][0]['target']}"
    rehearse_cluster(stage, list(containers.values()), url)
    restore_a_backup(stage, containers, url)


def container(stage: Stage, name: str, service: dict[str, Any]) -> Container:
    env = {key: value for key, value in service["environment"].items() if value is not None}
    made = IMAGES[service["image"]].container(
        stage, name, service.get("entrypoint"), service.get("command"), env
    )
    for volume in service["volumes"]:
        source, is_bound = volume["source"], volume["type"] == "bind"
        folder = Path(source) if is_bound else stage.directory(f"volumes/{source}")
        made.mounts[volume["target"]] = folder
    if "healthcheck" in service:
        kind, *words = service["healthcheck"]["test"]
        made.ready = words if kind == "CMD" else ["sh", "-c", *words]
        made.live = "http://127.0.0.1:8080/q/health/live"
        made.grace = int(service["stop_grace_period"].removesuffix("s"))
    return made


def contents(maker: Container) -> dict[Path, bytes]:
    return {
        file: file.read_bytes() for volume in maker.mounts.values() for file in volume.iterdir()
    }


def restore_a_backup(stage: Stage, containers: dict[str, Container], url: str) -> None:
    """The commands of docs/operations.md, with the databases' volumes lost in between."""
    member = containers["member"]
    entrypoint = member.command[:-2]
    backup = stage.execute(member, [*entrypoint, "backup", "-"])

    databases = [each for each in containers.values() if not service_of(each)]
    stage.stop(databases)
    for database in databases:
        volume = stage.directory(f"volumes/{database.name}")
        volume.rename(volume.with_suffix(".lost"))
        volume.mkdir()
        stage.start(database)
    for database in databases:
        stage.wait_for(database, database.ready)

    member.mounts["/backup"] = stage.directory("backup")
    (member.mounts["/backup"] / "deuce.backup").write_text(backup)
    stage.execute(member, [*entrypoint, "restore", "/backup/deuce.backup", "--keys-dir", "/tmp"])
    # Without these, the operator can only have come from the backup.
    member.env = {key: value for key, value in member.env.items() if key not in OPERATOR}
    for process in filter(service_of, containers.values()):
        stage.start(process)
    smoke(stage, url)
    stage.execute(member, [*entrypoint, "audit"])
    passed("a backup restores into new volumes, and the audit finds nothing")
