"""The launch guide's commands, as they are written."""

import re
import shlex

import polars as pl

from tests.helpers import ROOT
from tests.running import COMMAND, Deployment, zonetide
from zonetide import processes


def test_the_guide_leads_from_a_log_to_an_emergency_cap(broker, tmp_path, monkeypatch):
    guide = (ROOT / "docs" / "launch.md").read_text().replace("\\\n", "")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ZONETIDE_BROKER", broker)
    (tmp_path / "rules.py").write_text(re.search(r"```python\n(.*?)```", guide, re.S)[1])
    said = {}
    with Deployment(broker, tmp_path, 2, "shadow") as shadow:
        for line in "".join(re.findall(r"```sh\n(.*?)```", guide, re.S)).splitlines():
            _, *words = shlex.split(re.sub(r"--web-port \d+", "--web-port 0", line))
            if words[-1] == "&":
                shadow.enter_context(processes.child([*COMMAND, *words[:-1]], tmp_path / "log", 0))
            else:
                said[" ".join(words[:3])] = zonetide(*words).stdout
        assert (len(shadow.read("proposals")), shadow.read("surcharges")) == (1536, [])

    assert "rules.py:price" in said["backtest --slots slots.csv"]
    same = re.search(r"^same +([\d,]+)", said["replay --prefix shadow"], re.M)[1]
    assert f"The same in {same} " in said["evaluate --prefix shadow"]
    assert "Trial c-" in said["evaluate --prefix live"]
    assert "state of emergency" in said["control status --prefix"]
    prices = pl.read_parquet(tmp_path / "decisions" / "prices.parquet")
    assert (len(prices), prices["decided_surcharge"].max()) == (1536, 4)
    zonetide("train", "--slots", "decisions/prices.parquet", "--passes", 1, "--out", "again")
