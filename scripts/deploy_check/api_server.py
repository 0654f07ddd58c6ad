"""A real Kubernetes API server with its etcd. There is no node, so nothing is scheduled."""

import secrets

from .rehearsal import failure_of
from .stage import Stage


def start(stage: Stage) -> None:
    """Also makes it the only cluster that the stage's kubectl knows."""
    folder, address, token = stage.directory(".kube"), stage.address("api"), secrets.token_hex()
    folder.chmod(0o700)
    (folder / "tokens").write_text(f"{token},admin,admin,system:masters\n")
    stage.run(["openssl", "genrsa", "-out", folder / "accounts.key"])

    etcd = f"""etcd --data-dir={folder}/etcd --listen-peer-urls=http://{address}:2380
        --listen-client-urls=http://{address}:2379 --advertise-client-urls=http://{address}:2379
        --initial-advertise-peer-urls=http://{address}:2380
        --initial-cluster=default=http://{address}:2380"""
    server = f"""kube-apiserver --etcd-servers=http://{address}:2379 --cert-dir={folder}
        --bind-address={address} --advertise-address={address} --endpoint-reconciler-type=none
        --token-auth-file={folder}/tokens --authorization-mode=RBAC
        --service-cluster-ip-range=192.0.2.0/24 --service-account-issuer=https://{address}
        --service-account-key-file={folder}/accounts.key
        --service-account-signing-key-file={folder}/accounts.key"""
    stage.launch("etcd", etcd.split())
    stage.launch("api", server.split())

    for setting in (
        f"set-cluster it --server=https://{address}:6443"
        + f" --certificate-authority={folder}/apiserver.crt",
        f"set-credentials it --token={token}",
        "set-context it --cluster=it --user=it",
        "use-context it",
    ):
        stage.run(["kubectl", "config", *setting.split()])
    stage.wait_until("api", lambda: not failure_of(stage, ["kubectl", "get", "--raw=/readyz"]))
