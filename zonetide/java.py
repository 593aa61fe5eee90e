"""Finds a Java that can run Kafka, and Kafka's own jars."""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

from streams.errors import ServiceError

KAFKA = "org.apache.kafka:kafka_2.13:4.3.1"
# Kafka logs nothing without a binding.
_LOGGING = "org.slf4j:slf4j-simple:1.7.36"
_OLDEST = 17
_INSTALLS = {
    "apt-get": "sudo apt-get update && sudo apt-get install -y default-jre-headless",
    "dnf": "sudo dnf install -y java-21-openjdk-headless",
    "apk": "sudo apk add openjdk21-jre-headless",
    "pacman": "sudo pacman -S jre-openjdk-headless",
    "zypper": "sudo zypper install java-21-openjdk-headless",
    "brew": "brew install --cask temurin",
}


@cache
def find_java() -> str:
    home = os.environ.get("JAVA_HOME")
    for java in (home and shutil.which("java", path=Path(home, "bin")), shutil.which("java")):
        if java:
            said = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
            version = re.search(r'version "(\d+)', said)
            if version and int(version[1]) >= _OLDEST:
                return java
    install = next((line for manager, line in _INSTALLS.items() if shutil.which(manager)), None)
    advice = f"run `{install}`" if install else "install it, or set JAVA_HOME"
    raise ServiceError(f"Kafka needs Java {_OLDEST} or later: {advice}")


@cache
def kafka_classpath() -> str:
    """Apache's jars, which the first call on a machine downloads (45 MB) to jgo's cache."""
    import jgo

    try:
        return os.pathsep.join(map(str, jgo.build(f"{KAFKA}+{_LOGGING}").all_jars))
    except (OSError, RuntimeError) as error:
        raise ServiceError(f"could not download {KAFKA}: {error}") from error


if __name__ == "__main__":
    try:
        find_java()
    except ServiceError as missing:
        raise SystemExit(missing) from None
