"""A real Prometheus scrapes a worker, and runs the dashboard's queries and the alerts."""

import json
import re
import signal
import urllib.error
import urllib.parse
import urllib.request

import psutil
import pytest
import yaml

from tests.chaos.traffic import Traffic
from tests.deploy.manifests import DEPLOY
from tests.helpers import ROOT
from tests.running import eventually, get
from tests.tools import tool
from zonetide import processes

ALERTS = DEPLOY / "components" / "alerts" / "alerts.yaml"
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]


def test_the_manual_covers_each_alert():
    manual = (ROOT / "docs" / "kubernetes.md").read_text()
    assert set(re.findall(r"`(Zonetide\w+)`", manual)) == {rule["alert"] for rule in RULES}


def test_queries_name_real_metrics_and_a_stopped_learner_is_noticed(service, tmp_path):
    worker, port = service.worker("--stuck-after-s", 8), processes.free_port()
    # The alerts as they are, but with a minute passing in 150 ms.
    hurried = re.sub(r"\b(\d+)m\b", lambda span: f"{int(span[1]) * 150}ms", ALERTS.read_text())
    (tmp_path / "alerts.yaml").write_text(hurried)
    target = {"targets": [f"127.0.0.1:{worker.port}"], "labels": {"namespace": "test"}}
    config = {
        "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
        "rule_files": ["alerts.yaml"],
        "scrape_configs": [{"job_name": "zonetide", "static_configs": [target]}],
    }
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    flags = [f"--config.file={tmp_path}/config.yaml", f"--storage.tsdb.path={tmp_path}/data"]
    command = [tool("prometheus"), *flags, f"--web.listen-address=127.0.0.1:{port}"]
    service.enter_context(processes.child(command, tmp_path / "prometheus.log", 0))
    eventually(lambda: b"ready to receive" in (tmp_path / "prometheus.log").read_bytes())
    traffic = Traffic(service, 10, 0)

    def ask(query):
        """Events keep coming for as long as questions do."""
        traffic.send(1)
        url = f"http://127.0.0.1:{port}/api/v1/query?{urllib.parse.urlencode({'query': query})}"
        with urllib.request.urlopen(url) as answer:
            return json.load(answer)["data"]["result"]

    eventually(lambda: ask("increase(zonetide_updates_total[5s]) > 5"))
    dashboard = json.loads((DEPLOY / "components" / "dashboard" / "zonetide.json").read_text())
    shown = [
        own["expr"].replace("$namespace", ".*")
        for panel in dashboard["panels"]
        for own in panel["targets"]
    ]
    assert [query for query in shown if not ask(query)] == []
    for rule in RULES:
        ask(rule["expr"])
        assert [name for name in re.findall(r"zonetide_\w+", rule["expr"]) if not ask(name)] == []

    stalled = 'ALERTS{alertname="ZonetideLearningStalled", alertstate="firing", task="surcharge"}'
    eventually(lambda: not ask(stalled))
    (learner,) = psutil.Process(worker.pid).children()
    learner.send_signal(signal.SIGSTOP)
    try:
        eventually(lambda: ask(stalled))
        with pytest.raises(urllib.error.HTTPError, match="503"):
            eventually(lambda: not get(worker, "/healthz"), 15)
        assert ask("increase(zonetide_decisions_total[3s]) > 0")
    finally:
        learner.send_signal(signal.SIGCONT)
    eventually(lambda: not ask(stalled))
    assert get(worker, "/healthz") == "ok\n"
