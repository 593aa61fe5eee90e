"""The commands that start a broker of their own."""

import signal
import subprocess

import psutil

from tests.running import COMMAND, eventually, zonetide
from zonetide import processes


def test_the_demo_ends_with_labelled_results_beside_the_rules(tmp_path):
    said = zonetide("demo", "--days", 1, "--zones", 4, cwd=tmp_path).stdout
    assert "<svg" in (tmp_path / "zonetide-demo.html").read_text()
    assert "384 prices, 400 selections" in said
    for words in (
        "Surcharge (simulated)",
        "profit",
        "lateness",
        "on-time rate",
        "always 6",
        "priority",
    ):
        assert words in said


def test_ctrl_c_leaves_no_process_behind(tmp_path):
    demo = subprocess.Popen([*COMMAND, "demo"], stderr=subprocess.PIPE, text=True, cwd=tmp_path)
    family = psutil.Process(demo.pid).children
    started = eventually(lambda: len(found := family(recursive=True)) == 3 and found)
    demo.send_signal(signal.SIGINT)
    assert "Traceback" not in demo.communicate(timeout=20)[1]
    assert demo.returncode == 130
    eventually(
        lambda: all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in started), 15
    )


def test_the_broker_keeps_its_topics_and_stops_on_sigterm(tmp_path):
    port = processes.free_port()
    options = ["--port", str(port), "--data", str(tmp_path / "dätä dir")]
    for turn, created in enumerate(("15 topics", "0 topics")):
        log = tmp_path / f"said{turn}"
        with processes.child([*COMMAND, "broker", *options], log, 30) as broker:
            assert processes.await_text(broker, log, b"ready"), log.read_text()
            assert f": {created}" in zonetide("topics", "--broker", f"127.0.0.1:{port}").stdout
            assert (
                "another broker"
                in zonetide("broker", *options, "--port", processes.free_port(), status=2).stderr
            )
            assert "cannot listen" in zonetide("broker", *options, status=2).stderr
        assert broker.returncode == 0
