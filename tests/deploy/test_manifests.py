"""Every overlay, against a real API server."""

import shutil
import subprocess
from contextlib import ExitStack

import pytest
import yaml

from tests.deploy.manifests import DEPLOY, objects, render
from tests.running import eventually
from tests.tools import tool
from zonetide import processes


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    folder, (clients, peers, port) = (
        tmp_path_factory.mktemp("api"),
        (processes.free_port() for _ in range(3)),
    )
    subprocess.run(["openssl", "genrsa", "-out", folder / "key"], check=True, capture_output=True)
    (folder / "tokens").write_text("token,admin,admin,system:masters\n")
    store, peer = f"http://127.0.0.1:{clients}", f"http://127.0.0.1:{peers}"
    etcd = {
        "data-dir": folder / "etcd",
        "listen-client-urls": store,
        "advertise-client-urls": store,
        "listen-peer-urls": peer,
        "initial-advertise-peer-urls": peer,
        "initial-cluster": f"default={peer}",
    }
    server = {
        "etcd-servers": store,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": port,
        "cert-dir": folder,
        "token-auth-file": folder / "tokens",
        "endpoint-reconciler-type": "none",
        "service-cluster-ip-range": "10.0.0.0/24",
        "service-account-issuer": "test",
        "service-account-key-file": folder / "key",
        "service-account-signing-key-file": folder / "key",
    }
    reach = [
        tool("kubectl"),
        f"--server=https://127.0.0.1:{port}",
        "--token=token",
        "--kubeconfig=/dev/null",
    ]
    reach += [f"--certificate-authority={folder}/apiserver.crt", f"--cache-dir={folder}/cache"]

    def run(*arguments, given=None):
        return subprocess.run([*reach, *arguments], input=given, capture_output=True, text=True)

    with ExitStack() as stack:
        for name, flags in (("etcd", etcd), ("kube-apiserver", server)):
            command = [tool(name), *(f"--{flag}={value}" for flag, value in flags.items())]
            stack.enter_context(processes.child(command, folder / f"{name}.log", 0))
        eventually(lambda: run("get", "--raw", "/readyz").returncode == 0, 120)
        yield run


def apply(kubectl, text):
    return kubectl("apply", "--validate=strict", "--warnings-as-errors", "-f", "-", given=text)


@pytest.mark.parametrize("overlay", sorted(path.name for path in (DEPLOY / "overlays").iterdir()))
def test_an_overlay_is_accepted_with_no_warning(kubectl, overlay):
    text = render(DEPLOY / "overlays" / overlay)
    applied = apply(kubectl, text)
    assert (applied.returncode, applied.stderr) == (0, "")
    for (kind, _), own in objects(text).items():
        for container in (
            own["spec"]["template"]["spec"]["containers"] if kind in ("Job", "Deployment") else ()
        ):
            assert container["securityContext"]["readOnlyRootFilesystem"]
            assert container["resources"].keys() == {"requests", "limits"}

    # The server does object, to a pod that breaks the level and to a field that it does not know.
    assert (
        "PodSecurity"
        in apply(kubectl, text.replace("runAsNonRoot: true", "runAsNonRoot: false")).stderr
    )
    assert (
        "unknown field"
        in apply(kubectl, text.replace("minReadySeconds", "leastReadySeconds")).stderr
    )


def test_production_is_accepted_with_every_component(kubectl, tmp_path):
    overlay = shutil.copytree(DEPLOY, tmp_path / "deploy") / "overlays" / "production"
    edited = yaml.safe_load((overlay / "kustomization.yaml").read_text())
    edited["components"] = [
        f"../../components/{path.name}" for path in (DEPLOY / "components").iterdir()
    ]
    del edited["replicas"]
    (overlay / "kustomization.yaml").write_text(yaml.safe_dump(edited))
    applied = apply(kubectl, text := render(overlay))
    assert (applied.returncode, applied.stderr) == (0, "")
    assert "replicas" not in objects(text)["Deployment", "zonetide-worker"]["spec"]
