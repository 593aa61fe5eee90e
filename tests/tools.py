"""The programs that `make tools` installs. CI needs them, and elsewhere their tests are skipped."""

import os
import shutil

import pytest


def tool(name):
    found = shutil.which(name)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}: run `make tools`")
    return found
