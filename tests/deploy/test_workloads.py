"""Each rendered workload's own command, environment and probes, run as processes.

This is not a container: mounts become folders, and addresses become 127.0.0.1 and free ports. The
wheel is installed by the Dockerfile's own `uv` commands, but with the machine's build of torch.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import urllib.request
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest

from tests.deploy.manifests import DEPLOY, objects, render
from tests.helpers import ROOT, slot
from tests.running import Deployment, eventually
from tests.secured import PASSWORD, documented_acls, secured_kafka
from zonetide import java, processes

AS_ROOT = os.geteuid() == 0


@pytest.fixture(scope="module")
def image():
    with TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o755)
        (source := folder / "src").mkdir()
        for kept in re.findall(r"^!(.+)", (DEPLOY / "Dockerfile.dockerignore").read_text(), re.M):
            (shutil.copytree if (ROOT / kept).is_dir() else shutil.copy)(ROOT / kept, source / kept)
        # Root's own Python may lie where no other user can read it.
        python = "/usr/bin/python3" if AS_ROOT else sys.executable
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        for line in re.findall(
            r"^RUN (?:--\S+ )?(uv .+)", (DEPLOY / "Dockerfile").read_text(), re.M
        ):
            moved = re.sub(r" /(opt|build)", rf" {folder}/\1", line)
            env = os.environ | {"UV_PYTHON": python, "PATH": path}
            subprocess.run(moved, shell=True, cwd=source, env=env, check=True)
        shutil.rmtree(source)
        (folder / "libs").mkdir()
        for jar in java.kafka_classpath().split(os.pathsep):
            shutil.copyfile(jar, folder / "libs" / Path(jar).name)
        yield folder


class Node(ExitStack):
    """Does for one overlay what a kubelet would."""

    def __init__(self, image, overlay, edits, secret=None):
        super().__init__()
        text = render(DEPLOY / "overlays" / overlay)
        edits |= {
            "0.0.0.0": "127.0.0.1",
            "/opt/kafka": str(image),
            "6066": str(processes.free_port()),
        }
        for old, new in edits.items():
            text = text.replace(old, new)
        self.objects, self.image, self.secret = objects(text), image, secret

    def start(self, kind, name):
        pod = self.objects[kind, name]["spec"]["template"]["spec"]
        (container,) = pod["containers"]
        user, home = (
            pod["securityContext"]["runAsUser"],
            self.image / f"{name}-{processes.free_port()}",
        )
        volumes = {volume["name"]: volume for volume in pod.get("volumes", ())}
        mounts = {
            mount["mountPath"]: volumes[mount["name"]]
            for mount in container.get("volumeMounts", ())
        }

        def moved(text):
            pattern = rf"(?<![\w/])({'|'.join(mounts) or '/tmp'})\b(?!/tmp)"
            return re.sub(pattern, rf"{home}\1", text)

        home.mkdir()
        for path, volume in mounts.items():
            (folder := home / path[1:]).mkdir(parents=True)
            folder.chmod(0o777 if "emptyDir" in volume else 0o755)
            files = self.secret if "secret" in volume else self._map(volume.get("configMap"))
            for file, content in files.items():
                (folder / file).write_text(moved(content))
        env = {"PATH": f"{self.image}/opt/zonetide/bin:/usr/bin:/bin", "HOME": "/nonexistent"}
        for source in container.get("envFrom", ()):
            env |= self._map(source["configMapRef"])
        for own in container.get("env", ()):
            env[own["name"]] = (
                own.get("value") or self.secret[own["valueFrom"]["secretKeyRef"]["key"]]
            )
        env = {key: moved(value) for key, value in env.items()} | {"TMPDIR": f"{home}/tmp"}

        command = [
            "env",
            "-C",
            moved(container.get("workingDir", "/")),
            *map(moved, container["command"]),
        ]
        if AS_ROOT:
            command = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups", *command]
        process = self.enter_context(processes.child(command, home / "log", 0, env))
        process.log, process.container, process.pod = home / "log", container, pod
        return process

    def _map(self, reference):
        return self.objects["ConfigMap", reference["name"]]["data"] if reference else {}

    def serve(self, name):
        process = self.start("Deployment", name)
        ports = {port["name"]: port["containerPort"] for port in process.container["ports"]}

        def passes(probe):
            assert process.poll() is None, process.log.read_text()
            try:
                if get := probe.get("httpGet"):
                    return urllib.request.urlopen(
                        f"http://127.0.0.1:{ports[get['port']]}{get['path']}"
                    )
                return (
                    socket.create_connection(
                        ("127.0.0.1", ports[probe["tcpSocket"]["port"]])
                    ).close()
                    or True
                )
            except OSError:
                return False

        for key in ("startupProbe", "readinessProbe", "livenessProbe"):
            if probe := process.container.get(key):
                eventually(lambda probe=probe: passes(probe), 120)
        assert psutil.Process(process.pid).uids().effective != 0
        return process

    def complete(self, name):
        job = self.start("Job", name)
        assert job.wait(120) == 0, job.log.read_text()


def test_the_demo_overlay_runs_until_prices_flow_and_are_learned_from(image, tmp_path):
    port, controller = str(processes.free_port()), str(processes.free_port())
    edits = {"kafka:9092": "127.0.0.1:9092", "9092": port, "9093": controller}
    with Node(image, "demo", edits) as node:
        node.serve("kafka")
        node.complete("zonetide-topics")
        replay = node.start("Job", "zonetide-replay")
        node.serve("zonetide-worker")
        service = Deployment(f"127.0.0.1:{port}", tmp_path, 8, "zonetide")
        assert service.read("updates", 2)[0]["epochs"] == 4
        assert service.read("surcharges")
        assert replay.poll() is None


def test_the_production_overlay_runs_against_a_secured_kafka_and_stops_in_time(image, tmp_path):
    with secured_kafka(tmp_path) as kafka:
        kafka.grant("ada", "zonetide", documented_acls())
        secret = {
            "username": "ada",
            "password": PASSWORD,
            "ca.crt": (tmp_path / "ca.crt").read_text(),
        }
        with Node(image, "production", {"kafka.example.com:9093": kafka.sasl}, secret) as node:
            node.complete("zonetide-topics")
            worker = node.serve("zonetide-worker")
            service = Deployment(kafka.plain, tmp_path, 8, "zonetide")
            service.send(slot(0))
            assert service.read("surcharges", 1)[0]["zone_id"] == "Z"
            worker.terminate()
            assert worker.wait(worker.pod["terminationGracePeriodSeconds"]) == 0
