import json
import time

import pytest

from tests.helpers import slot
from tests.running import Deployment, zonetide
from tests.secured import PASSWORD, documented_acls, secured_kafka


@pytest.fixture(scope="module")
def kafka(tmp_path_factory):
    with secured_kafka(tmp_path_factory.mktemp("secured")) as secured:
        yield secured


def signed_in(kafka, user):
    return ["--broker", kafka.sasl, "--tls-ca", kafka.folder / "ca.crt", "--sasl-username", user]


def refused(*arguments, password=PASSWORD, status=1):
    began = time.monotonic()
    said = zonetide(*arguments, status=status, env={"ZONETIDE_SASL_PASSWORD": password})
    assert time.monotonic() - began < 30
    assert password not in said.stdout + said.stderr
    return said.stderr.splitlines()[-1]


def test_every_command_works_with_only_the_documented_acls(kafka, tmp_path):
    kafka.grant("ada", "main", documented_acls())
    (tmp_path / "password").write_text(f"{PASSWORD}\n")
    options = [
        *signed_in(kafka, "ada"),
        "--sasl-password-file",
        tmp_path / "password",
        "--prefix",
        "main",
    ]
    zonetide("topics", *options, "--partitions", 2)
    zonetide("generate", "--zones", 3, "--days", 1, cwd=tmp_path)
    with Deployment(kafka.plain, tmp_path, 2, "main") as service:
        worker = service.worker(*options)
        logs = ["--slots", "slots.csv", "--packages", "packages.csv"]
        played = json.loads(zonetide("replay", *options, *logs, "--json", cwd=tmp_path).stdout)
        assert (played["surcharges"], played["updates"] > 90) == (288, True)
        zonetide("control", "cap", "--max", 2, *options)
        zonetide("explain", service.read("surcharges")[0]["decision_id"], *options)
        zonetide("export", *options, cwd=tmp_path)
        lines = worker.log.read_text().splitlines()
    assert {json.loads(line)["level"] for line in lines} == {"info"}
    assert PASSWORD not in "".join(lines)


def test_plain_sign_in_and_client_certificates_work(kafka):
    kafka.grant("plain", "a", documented_acls())
    zonetide(
        "topics",
        *signed_in(kafka, "plain"),
        "--sasl-mechanism",
        "PLAIN",
        "--prefix",
        "a",
        "--partitions",
        1,
        env={"ZONETIDE_SASL_PASSWORD": PASSWORD},
    )
    kafka.grant("CN=client", "b", documented_acls())
    mutual = [
        "topics",
        "--broker",
        kafka.mutual,
        "--tls-ca",
        "ca.crt",
        "--prefix",
        "b",
        "--partitions",
        1,
    ]
    zonetide(*mutual, "--tls-cert", "client.crt", "--tls-key", "client.key", cwd=kafka.folder)
    assert "--tls-cert" in zonetide(*mutual, cwd=kafka.folder, status=1).stderr


def test_a_wrong_password_or_an_untrusted_certificate_is_named(kafka):
    worker = ["worker", "--web-port", 0, *signed_in(kafka, "nobody")]
    assert "refused the name or password" in refused(*worker, password="wr0ng-battery")
    assert "is not trusted" in refused(*worker, "--tls-ca", kafka.folder / "stranger.crt")
    other_name = kafka.sasl.replace("127.0.0.1", "localhost")
    assert "mismatch" in refused(*worker, "--broker", other_name)
    assert "--tls" in refused("topics", "--broker", kafka.sasl)


@pytest.mark.parametrize(
    "lacking", ["Topic-Read", "Topic-Write", "Group-Read", "TransactionalId-Write"]
)
def test_a_missing_acl_stops_the_worker(kafka, tmp_path, lacking):
    kafka.grant(
        lacking, lacking, [acl for acl in documented_acls() if f"{acl[0]}-{acl[3]}" != lacking]
    )
    with Deployment(kafka.plain, tmp_path, 1, lacking) as service:
        service.send(slot(0))
        said = refused(
            "worker", "--web-port", 0, "--no-learn", "--prefix", lacking, *signed_in(kafka, lacking)
        )
    assert "ACL" in said
    assert lacking.partition("-")[0] in said
