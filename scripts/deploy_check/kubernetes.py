"""Both overlays, applied to an API server and read back from it."""

import json

from . import api_server
from .manifests import Manifests, labels_of, spec_of
from .rehearsal import OPERATOR, failure_of, hosts_called_by, rehearse_cluster
from .stage import Stage, expect, passed

KUBECTL = ["kubectl", "--warnings-as-errors", "--namespace=deuce"]
KINDS = "configmaps,deployments,hpa,ingresses,networkpolicies,pdb,secrets,services,statefulsets"


def check(stage: Stage) -> None:
    api_server.start(stage)
    bundled = apply(stage, "bundled", OPERATOR)
    stage.run(["k8s/make-secrets", "bundled"])
    expect(read(stage).all("Secret") == bundled.all("Secret"), "make-secrets replaces nothing")
    careless = [*KUBECTL, "create", "deployment", "careless", "--image=it", "--dry-run=server"]
    expect("PodSecurity" in failure_of(stage, careless), "Pod Security is in force")

    pods = {name: bundled.pods(stage, name) for name in bundled.workloads}
    check_references(bundled)
    check_policies(bundled, {name: hosts_called_by(each[0]) for name, each in pods.items()})

    # Given the same URLs, the other overlay makes the same pods, so one rehearsal stands for both.
    stage.run([*KUBECTL, "delete", KINDS, "--all"])
    managed = apply(stage, "managed", pods["deuce-member"][0].env)
    expect(managed.workloads.keys() == bundled.all("Deployment").keys(), "it has no databases")
    for name in managed.workloads:
        expect(managed.pods(stage, name) == pods[name], f"{name} is the same in both overlays")
    passed("both overlays make the same pods")

    stage.hosts = {name: f"{bundled.behind(name)}-0" for name in bundled.all("Service")}
    backend = bundled.all("Ingress")["deuce"]["spec"]["rules"][0]["http"]["paths"][0]["backend"]
    ports = bundled.all("Service")[backend["service"]["name"]]["spec"]["ports"]
    (port,) = (each["port"] for each in ports if each["name"] == backend["service"]["port"]["name"])
    url = f"http://{stage.address(stage.hosts[backend['service']['name']])}:{port}"
    rehearse_cluster(stage, [pod for replicas in pods.values() for pod in replicas], url)


def apply(stage: Stage, overlay: str, settings: dict[str, str]) -> Manifests:
    folder = f"k8s/overlays/{overlay}"
    expect("kind: Secret" not in stage.run(["kubectl", "kustomize", folder]), "it holds no secret")
    stage.run(["k8s/make-secrets", overlay], settings)
    stage.run([*KUBECTL, "apply", "--validate=strict", "--kustomize", folder])
    passed(f"the API server takes the {overlay} overlay without a warning")
    return read(stage)


def read(stage: Stage) -> Manifests:
    return Manifests(json.loads(stage.run([*KUBECTL, "get", KINDS, "--output=json"]))["items"])


def check_references(manifests: Manifests) -> None:
    """An API server takes a budget or an autoscaler that points at nothing."""
    deployments = sorted(manifests.all("Deployment"))
    budgets = manifests.all("PodDisruptionBudget").values()
    guarded = sorted(manifests.selected_by(each["spec"]["selector"]) for each in budgets)
    expect(guarded == [[name] for name in deployments], "each Deployment has its own budget")
    scalers = manifests.all("HorizontalPodAutoscaler").values()
    scaled = sorted(each["spec"]["scaleTargetRef"]["name"] for each in scalers)
    expect(scaled == deployments, "each Deployment has its own autoscaler")
    passed("each Deployment has a disruption budget and an autoscaler")


def check_policies(manifests: Manifests, calls: dict[str, set[str]]) -> None:
    sources = {name: labels_of(each) for name, each in manifests.workloads.items()}
    sources["a stranger"] = {}
    for source, labels in sources.items():
        needed = {"deuce-gateway", *map(manifests.behind, calls.get(source, ()))}
        reached = {
            target if port["name"] != "metrics" else f"the metrics of {target}"
            for target, workload in manifests.workloads.items()
            for port in spec_of(workload)["ports"]
            if manifests.admits(target, port["name"], labels)
        }
        expect(
            reached == needed, f"{source} reaches what it calls, and no more: {reached ^ needed}"
        )
    passed("the network policies let each pod reach what it calls, and no more")
