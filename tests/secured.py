"""A Kafka that wants TLS and a sign-in, and allows only what an ACL grants."""

import re
import subprocess
import time
from contextlib import contextmanager
from types import SimpleNamespace

from confluent_kafka import admin

from tests.helpers import ROOT
from zonetide import local_kafka, processes

PASSWORD = "s3cret-Correct-horse"


def documented_acls():
    """The rows of the manual's table, as (resource, name, pattern, operation)."""
    page = (ROOT / "docs" / "kubernetes.md").read_text()
    rows = re.findall(
        r"^\| (Topic|Group|TransactionalId) \| `(\S+)`, (\w+) \| ([\w, ]+) \|", page, re.M
    )
    assert len(rows) >= 3
    return [(*row, operation) for *row, operations in rows for operation in operations.split(", ")]


def _certificates(folder):
    def make(name, *more):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        files = ["-keyout", f"{name}.key", "-out", f"{name}.crt", "-subj", f"/CN={name}"]
        command = ["openssl", "req", "-x509", *key, *files, *more]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    for authority in ("ca", "stranger"):
        make(authority, "-addext", "keyUsage=keyCertSign")
    for name in ("broker", "client"):
        leaf = ["-addext", "basicConstraints=CA:FALSE", "-addext", "subjectAltName=IP:127.0.0.1"]
        make(name, "-CA", "ca.crt", "-CAkey", "ca.key", *leaf)
    pair = (folder / f"broker.{part}" for part in ("key", "crt"))
    (folder / "broker.pem").write_text("".join(path.read_text() for path in pair))


@contextmanager
def secured_kafka(folder):
    """Its plain port is the test's own way in, with every right."""
    _certificates(folder)
    ports = {name: processes.free_port() for name in ("PLAINTEXT", "SASL_SSL", "SSL", "CONTROLLER")}
    listeners = [f"{name}://127.0.0.1:{port}" for name, port in ports.items()]
    login = "org.apache.kafka.common.security"
    settings = {
        "listeners": ",".join(listeners),
        "advertised.listeners": ",".join(listeners[:3]),
        "controller.quorum.voters": f"1@127.0.0.1:{ports['CONTROLLER']}",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.crt",
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "SCRAM-SHA-512,PLAIN",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL,"
        "CONTROLLER:PLAINTEXT",
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": f"{login}.scram.ScramLoginModule"
        " required;",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": f"{login}.plain.PlainLoginModule"
        f' required user_plain="{PASSWORD}";',
    }
    with local_kafka.running(ports["PLAINTEXT"], folder / "kafka", settings, 0):
        plain, sasl, mutual, _ = (f"127.0.0.1:{port}" for port in ports.values())
        client = admin.AdminClient({"bootstrap.servers": plain})

        def grant(user, prefix, acls):
            secret = admin.ScramCredentialInfo(admin.ScramMechanism.SCRAM_SHA_512, 4096)
            users = [admin.UserScramCredentialUpsertion(user, secret, PASSWORD.encode())]
            bindings = [
                admin.AclBinding(
                    resource.replace("Id", "_id").upper(),
                    name.replace("PREFIX", prefix),
                    pattern.upper(),
                    f"User:{user}",
                    "*",
                    operation.upper(),
                    "ALLOW",
                )
                for resource, name, pattern, operation in acls
            ]
            for done in (
                client.alter_user_scram_credentials(users) | client.create_acls(bindings)
            ).values():
                done.result(30)
            time.sleep(0.5)

        yield SimpleNamespace(plain=plain, sasl=sasl, mutual=mutual, folder=folder, grant=grant)
