"""What every kind of deployment has to come through."""

import re
import secrets

from .stage import Container, Failure, Stage, expect, passed

OPERATOR = {
    "DEUCE_ADMIN_EMAIL": "operator@example.org",
    "DEUCE_ADMIN_PASSWORD": secrets.token_hex(12),
}


def service_of(container: Container) -> str | None:
    return container.command[-1] if container.command[-2:-1] == ["serve"] else None


def smoke(stage: Stage, url: str) -> None:
    steps = stage.run(["scripts/smoke", url], OPERATOR).count("ok: ")
    passed(f"the smoke test's {steps} steps")


def rehearse_alone(stage: Stage, container: Container) -> None:
    stage.start(container)
    stage.wait_for(container, container.ready)
    smoke(stage, f"http://{stage.address(container.name)}:8080")
    stage.stop([container])
    passed("it stops cleanly")


def rehearse_cluster(stage: Stage, containers: list[Container], url: str) -> None:
    """Leaves the databases running."""
    processes = [each for each in containers if service_of(each)]
    databases = [each for each in containers if not service_of(each)]
    check_keys(processes)

    # The worst order: every replica waits for its databases, and then all migrate at once.
    for process in processes:
        stage.start(process)
    for process in processes:
        stage.wait_for(process, process.live)
        is_gateway = service_of(process) == "gateway"
        is_ready = stage.passes(process, process.ready)
        expect(is_ready == is_gateway, f"{process.name} is ready only if it needs no database")
    passed(f"{len(processes)} processes are live before the databases, and only gateways are ready")

    for database in databases:
        stage.start(database)
    for container in databases + processes:
        stage.wait_for(container, container.ready)
    for process in processes:
        stage.wait_for(process, f"http://{process.env['DEUCE_METRICS_LISTEN']}/q/metrics")
    passed("every probe passes once the databases are up, and every process serves metrics")
    check_passwords(stage)

    smoke(stage, url)
    stage.run(["deuce", "import", "docs/examples/federation.yaml"], OPERATOR | {"DEUCE_URL": url})
    passed("an import, in which ingestion calls the other services")
    stage.stop(processes)
    passed("every process stops cleanly")


def check_keys(processes: list[Container]) -> None:
    for process in processes:
        has_key = any(any(folder.rglob("*.pem")) for folder in process.mounts.values())
        is_gateway = service_of(process) == "gateway"
        expect(has_key == is_gateway, f"{process.name} has the signing key only if it is a gateway")
    passed("only the gateway has the signing key")


def check_passwords(stage: Stage) -> None:
    mongodb, redis, postgres = (
        stage.address(stage.hosts[host]) for host in ("mongodb", "redis", "postgres")
    )
    reading = f"import pymongo; pymongo.MongoClient('{mongodb}').deuce.commits.find_one()"
    for command, refusal in [
        (["python", "-c", reading], "requires authentication"),
        (["redis-cli", "-e", "-h", redis, "ping"], "NOAUTH"),
        (["psql", "-w", "-h", postgres, "-U", "deuce", "-c", ""], "no password supplied"),
    ]:
        expect(refusal in failure_of(stage, command), f"{command[0]} is told: {refusal}")
    passed("no database answers without its password")


def failure_of(stage: Stage, command: list[str], stdin: str = "") -> str:
    try:
        stage.run(command, stdin=stdin)
    except Failure as failure:
        return str(failure)
    return ""


def hosts_called_by(container: Container) -> set[str]:
    return set(re.findall(r"(?:@|http://)([a-z-]+):\d", " ".join(container.env.values())))
