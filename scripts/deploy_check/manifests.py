"""Reads the objects that the API server holds, as a kubelet and a network plugin would."""

import base64
import re
from typing import Any

from .image import IMAGES
from .stage import Container, Failure, Stage, expect

type Object = dict[str, Any]


def labels_of(workload: Object) -> dict[str, str]:
    return dict(workload["spec"]["template"]["metadata"]["labels"])


def spec_of(workload: Object) -> Object:
    (spec,) = workload["spec"]["template"]["spec"]["containers"]
    return dict(spec)


def port_of(workload: Object, name: str) -> int | None:
    ports = {port["name"]: port["containerPort"] for port in spec_of(workload)["ports"]}
    return ports.get(name)


def selects(selector: Object, labels: dict[str, str]) -> bool:
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        (labels.get(rule["key"]) in rule["values"])
        == {"In": True, "NotIn": False}[rule["operator"]]
        for rule in selector.get("matchExpressions", [])
    )


class Manifests:
    def __init__(self, objects: list[Object]) -> None:
        self._objects = objects
        self.workloads = self.all("Deployment") | self.all("StatefulSet")

    def all(self, kind: str) -> dict[str, Object]:
        return {each["metadata"]["name"]: each for each in self._objects if each["kind"] == kind}

    def selected_by(self, selector: Object) -> list[str]:
        return [name for name, each in self.workloads.items() if selects(selector, labels_of(each))]

    def behind(self, service: str) -> str:
        spec = self.all("Service")[service]["spec"]
        names = self.selected_by({"matchLabels": spec["selector"]})
        expect(len(names) == 1, f"the Service {service} selects one workload, not {names}")
        for port in spec["ports"]:
            target = port_of(self.workloads[names[0]], port["targetPort"])
            expect(target == port["port"], f"the Service {service} has its pod's port")
        return names[0]

    def admits(self, target: str, port: str, source: dict[str, str]) -> bool:
        """Whether a pod of the same namespace, with those labels, may connect."""
        policies = [
            policy["spec"]
            for policy in self.all("NetworkPolicy").values()
            if target in self.selected_by(policy["spec"]["podSelector"])
        ]
        return not policies or any(
            any(each["port"] == port for each in rule.get("ports", [{"port": port}]))
            and any(
                "podSelector" in peer and selects(peer["podSelector"], source)
                for peer in rule.get("from", [{"podSelector": {}}])
            )
            for policy in policies
            for rule in policy.get("ingress", [])
        )

    def pods(self, stage: Stage, name: str) -> list[Container]:
        scalers = [each["spec"] for each in self.all("HorizontalPodAutoscaler").values()]
        least = [each["minReplicas"] for each in scalers if each["scaleTargetRef"]["name"] == name]
        replicas = max([self.workloads[name]["spec"]["replicas"], *least])
        return [self._pod(stage, f"{name}-{at}", self.workloads[name]) for at in range(replicas)]

    def _pod(self, stage: Stage, name: str, workload: Object) -> Container:
        pod, spec = workload["spec"]["template"]["spec"], spec_of(workload)
        env = self._environment(workload)
        args = [
            re.sub(r"\$\((\w+)\)", lambda it: env[str(it[1])], arg) for arg in spec.get("args", [])
        ]
        made = IMAGES[spec["image"]].container(stage, name, spec.get("command"), args, env)

        volumes = {volume["name"]: volume for volume in pod["volumes"]}
        for claim in workload["spec"].get("volumeClaimTemplates", []):
            volumes[claim["metadata"]["name"]] = {}
        for mount in spec["volumeMounts"]:
            folder = made.mounts[mount["mountPath"]] = stage.directory(f"{name}/{mount['name']}")
            for file, text in self._files(volumes[mount["name"]]).items():
                (folder / file).write_text(text)

        def probe(given: Object) -> list[str] | str:
            if "exec" in given:
                return list(given["exec"]["command"])
            if get := given.get("httpGet"):
                return f"http://127.0.0.1:{port_of(workload, get['port'])}{get['path']}"
            port = port_of(workload, given["tcpSocket"]["port"])
            return [
                "python",
                "-c",
                f"import socket; socket.create_connection(('127.0.0.1', {port}))",
            ]

        made.ready = probe(spec.get("startupProbe") or spec["readinessProbe"])
        made.live = probe(spec["livenessProbe"]) if "livenessProbe" in spec else None
        made.grace = pod["terminationGracePeriodSeconds"]
        return made

    def _environment(self, workload: Object) -> dict[str, str]:
        spec = spec_of(workload)
        env: dict[str, str] = {}
        for source in spec.get("envFrom", []):
            kind = "Secret" if "secretRef" in source else "ConfigMap"
            (reference,) = source.values()
            if reference["name"] in self.all(kind) or not reference.get("optional"):
                env |= self._data(kind, reference["name"])
        labels = {f"metadata.labels['{key}']": value for key, value in labels_of(workload).items()}
        for each in spec["env"]:
            env[each["name"]] = (
                each.get("value") or labels[each["valueFrom"]["fieldRef"]["fieldPath"]]
            )
        return env

    def _files(self, volume: Object) -> dict[str, str]:
        if "configMap" in volume:
            return self._data("ConfigMap", volume["configMap"]["name"])
        if "secret" not in volume:
            return {}
        data = self._data("Secret", volume["secret"]["secretName"])
        items = volume["secret"].get("items")
        return {item["path"]: data[item["key"]] for item in items} if items else data

    def _data(self, kind: str, name: str) -> dict[str, str]:
        if name not in self.all(kind):
            raise Failure(f"there is no {kind} {name}")
        data: dict[str, str] = self.all(kind)[name]["data"]
        if kind == "Secret":
            return {key: base64.b64decode(value).decode() for key, value in data.items()}
        return data
