"""Rewrites the tables that end configuration.md from the options themselves: `make docs`."""

from collections import defaultdict
from pathlib import Path

from zonetide.options import command_groups, fields_of, flag, spell

PAGE = Path(__file__).with_name("configuration.md")
_HEADING = "## Options\n"


def page() -> str:
    takers = defaultdict(list)
    for command, groups in command_groups().items():
        for name, info in (item for group in groups for item in fields_of(group).items()):
            option = flag(f"no_{name}" if info.default is True else name)
            unset = (
                isinstance(info.default, bool) or info.default in (None, ()) or info.is_required()
            )
            meaning = (
                f"Do not {info.description[0].lower()}{info.description[1:]}"
                if info.default is True
                else info.description
            )
            takers[f"| `{option}` | {'' if unset else spell(info.default)} | {meaning} |"].append(
                command
            )
    tables = defaultdict(list)
    for row, commands in takers.items():
        tables[tuple(commands)].append(row)
    text = PAGE.read_text().partition(_HEADING)[0] + _HEADING
    for commands in sorted(tables, key=lambda commands: -len(commands)):
        text += f"\n### {', '.join(commands)}\n\n| Option | Default | Meaning |\n|---|---|---|\n"
        text += "\n".join(tables[commands]) + "\n"
    return text


if __name__ == "__main__":
    PAGE.write_text(page())
