import json
import re
import subprocess
import sys

import pytest

from docs import options
from tests.helpers import ROOT
from tests.running import zonetide
from zonetide.processes import free_port


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    zonetide("generate", "--folder", folder, "--zones", 3, "--days", 2)
    return "--slots", folder / "slots.csv", "--packages", folder / "packages.csv"


def test_help_imports_nothing_heavy():
    program = "import sys; from zonetide import cli\ntry: cli.main()\nfinally: print(*sys.modules)"
    said = subprocess.run([sys.executable, "-c", program, "--help"], capture_output=True, text=True)
    assert "backtest" in said.stdout
    assert not {"numpy", "pydantic", "torch", "polars", "faust"} & set(said.stdout.split())


def test_a_backtest_repeats_to_the_byte_under_a_seed(logs):
    first, again, other = (
        zonetide("backtest", *logs, "--json", "--seed", s).stdout for s in (1, 1, 2)
    )
    assert first == again != other
    result = json.loads(first)
    counts = [
        result[name]
        for name in ("slots", "packages", "rejected", "surcharges", "dispatches", "updates")
    ]
    assert counts == [576, 18, 0, 576, 6, 193]
    assert result["profit"] > 0


def test_a_change_of_market_is_noted_and_so_is_one_that_never_comes(logs):
    for day, words in ((1, "becomes 0.12"), (9, "past the log's end")):
        said = zonetide("backtest", *logs[:2], "--no-learn", "--json", "--change-day", day).stdout
        assert any(words in note for note in json.loads(said)["notes"])


def test_a_period_that_runs_backwards_is_refused():
    period = "--from", "2025-03-04T00:00:00Z", "--until", "2025-03-03T00:00:00Z"
    assert "--until is before --from" in zonetide("evaluate", *period, status=2).stderr


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path):
    config = tmp_path / "zonetide.toml"
    config.write_text(
        f'zones = 2\ndays = 2\nfolder = "{tmp_path}"\noverwrite = true\nweb-port = 1\n'
    )
    assert "384 rows" in zonetide("generate", "--config", config).stdout
    assert (
        "576 rows" in zonetide("generate", "--config", config, env={"ZONETIDE_ZONES": "3"}).stdout
    )
    assert (
        "192 rows"
        in zonetide(
            "generate", "--zones", 1, env={"ZONETIDE_ZONES": "3", "ZONETIDE_CONFIG": str(config)}
        ).stdout
    )


def test_rejected_rows_are_counted_and_named(logs, tmp_path):
    spoilt, rejects = tmp_path / "slots.csv", tmp_path / "rejects.csv"
    spoilt.write_text(logs[1].read_text() + "2016-01-09T00:00:00Z,Z01,many,1,0,true\n")
    done = zonetide("backtest", "--slots", spoilt, "--no-learn", "--json", "--rejects", rejects)
    assert json.loads(done.stdout)["rejected"] == 1
    assert "row 578: pending_orders" in done.stderr
    assert "slots,578," in rejects.read_text()


def test_the_train_command_that_a_misfit_names_makes_a_policy_that_fits(logs, tmp_path):
    other = (*logs, "--tiers", "0,1.5,3", "--window-minutes", 30)
    refusal = zonetide("backtest", *other, status=2).stderr
    advised = refusal.split("`")[1].split()[1:]
    zonetide(*advised, *logs, "--passes", 1, cwd=tmp_path)
    done = zonetide(
        "backtest", *other, "--policy", tmp_path / "policy.safetensors", "--no-learn", "--json"
    )
    assert "always 1.5" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("backtest", 2, "give --slots"),
        ("backtest --slots absent.csv", 2, "absent.csv"),
        ("backtest --slots LICENSE", 2, "LICENSE"),
        ("backtest --slots x --policy LICENSE", 2, "LICENSE is damaged"),
        ("backtest --tiers 4,2", 2, "--tiers 4,2: must rise"),
        ("backtest --epochs many", 2, "--epochs many: input should be a valid integer"),
        ("backtest --window-minutes 7", 2, "must divide a day"),
        ("backtest --timezone Mars", 2, "--timezone Mars"),
        ("backtest --config LICENSE", 2, "is not UTF-8 TOML"),
        ("backtest --config pyproject.toml", 2, "is not an option"),
        ("backtest --colour", 2, "No such option"),
        ("train --slots LICENSE --out LICENSE", 2, "is a log that this command reads"),
        ("train --out absent/policy", 2, "cannot be written"),
        ("topics --broker nonsense", 2, "is not HOST:PORT"),
        ("topics --prefix a/b", 2, "--prefix a/b"),
        ("topics --broker 127.0.0.1:{port}", 1, "no Kafka broker answers"),
        ("worker --web-port 0 --broker 127.0.0.1:{port}", 1, "no Kafka broker answers"),
    ],
)
def test_bad_input_gets_one_clear_line(arguments, status, cause):
    done = zonetide(*arguments.format(port=free_port()).split(), status=status, cwd=ROOT)
    assert cause in done.stderr
    assert (done.stderr.count("\n"), done.stdout) == (1, "")


def test_the_manual_lists_todays_options():
    assert options.page() == options.PAGE.read_text(), "run `make docs`"


def test_a_mistyped_variable_is_refused_and_kubernetes_own_are_not(tmp_path):
    assert (
        "did you mean ZONETIDE_PREFIX"
        in zonetide("topics", env={"ZONETIDE_PREFX": "trial"}, status=2).stderr
    )
    injected = {"ZONETIDE_PORT": "tcp://10.0.0.1:6066", "ZONETIDE_SERVICE_HOST": "10.0.0.1"}
    assert (
        "96 rows"
        in zonetide("generate", "--zones", 1, "--days", 1, env=injected, cwd=tmp_path).stdout
    )


@pytest.mark.parametrize(
    ("command", "more", "words"),
    [
        ("backtest", ["--no-learn"], "tuned threshold"),
        ("profile", [], "holds no prices that varied"),
        ("compare", ["--learners", "", "--seeds", 2], "hindsight"),
    ],
)
def test_each_report_is_one_page_that_needs_nothing_else(logs, tmp_path, command, more, words):
    assert words in " ".join(zonetide(command, *logs, *more, cwd=tmp_path).stdout.split())
    (page,) = tmp_path.iterdir()
    assert page.name == f"zonetide-{command}.html"
    assert "<svg" in page.read_text()
    assert not re.search(r"<script|src=|href=\"[^#]", page.read_text())
