"""The command line. A command's module is imported only when it runs, so `--help` is instant."""

import os
import sys
from importlib import import_module

import click

from streams.errors import InputError, ServiceError
from streams.garbage import seldom_collected

COMMANDS = {
    "demo": "Run the whole system on a private broker and generated logs.",
    "broker": "Run a single Apache Kafka node on 127.0.0.1.",
    "topics": "Create every topic that the service needs.",
    "worker": "Run the Faust app: price, dispatch and learn.",
    "replay": "Play logs to running workers, and answer their actions.",
    "backtest": "Play logs to the engine in one process, with no broker.",
    "train": "Pre-train a policy for workers to start from.",
    "compare": "Rank learners and rules on held-out days, over several seeds.",
    "profile": "Describe a log.",
    "control": "Cap, fix, fall back, freeze or roll back, on all workers.",
    "explain": "Account for one decision, and recompute it.",
    "export": "Write decisions with their outcomes as Parquet.",
    "evaluate": "Judge other surcharge policies on logged decisions.",
    "schema": "Print JSON Schema for the records in and out.",
    "generate": "Write sample slot and package logs.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"zonetide.commands.{cmd_name}").command
        command.name, command.help = cmd_name, f"{COMMANDS[cmd_name]}\n\n{command.help or ''}"
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="zonetide", message="zonetide %(version)s")
def zonetide() -> None:
    """Price and dispatch deliveries from Kafka, and learn while doing so.

    A command's options are also ZONETIDE_* variables, and keys in the file that its --config names.
    """


def main() -> None:
    # The matrices are small: more threads only spin, and take the cores from the other processes.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    try:
        with seldom_collected():
            sys.exit(zonetide(prog_name="zonetide", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.ClickException as error:
        sys.exit(_complain(InputError(error.format_message())))
    except (InputError, ServiceError) as error:
        sys.exit(_complain(error))
    except click.Abort:
        sys.exit(130)


def _complain(error: InputError | ServiceError) -> int:
    """Print the error as one line, and return the exit status that goes with it."""
    click.echo(f"zonetide: {' '.join(str(error).splitlines())}", err=True)
    return 2 if isinstance(error, InputError) else 1
