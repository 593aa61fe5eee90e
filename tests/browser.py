"""What Chromium makes of a page."""

import os
import subprocess
from html.parser import HTMLParser

from tests.tools import tool

_QUIET = "headless disable-gpu disable-quic no-first-run disable-background-networking"
_QUIET += " disable-component-update disable-sync"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.rows, self._in_cell = set(), [], False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag == "tr":
            self.rows.append([])
        elif tag in ("th", "td"):
            self.rows[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("th", "td")

    def handle_data(self, data):
        if self._in_cell:
            self.rows[-1][-1] += data


def rendered(url, folder):
    flags = [*_QUIET.split(), f"user-data-dir={folder}/chromium", "dump-dom"]
    flags += ["no-sandbox"] * (os.geteuid() == 0)
    command = [tool("chromium"), *(f"--{flag}" for flag in flags), url]
    return Page(
        subprocess.run(command, capture_output=True, text=True, timeout=90, check=True).stdout
    )
