import subprocess

import yaml

from tests.helpers import ROOT
from tests.tools import tool

DEPLOY = ROOT / "deploy"


def render(folder):
    built = subprocess.run([tool("kustomize"), "build", folder], capture_output=True, text=True)
    assert (built.returncode, built.stderr) == (0, "")
    return built.stdout


def objects(text):
    return {(own["kind"], own["metadata"]["name"]): own for own in yaml.safe_load_all(text)}
