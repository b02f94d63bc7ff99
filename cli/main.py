"""The `tggan` command."""

import click

from tggan.cli.commands import (
    budget,
    counting,
    demo,
    files,
    forecasting,
    local,
    manage,
    serving,
    sharing,
    simulating,
    training,
)
from tggan.cli.errors import ErrorHandlingGroup

SECTIONS: dict[str, list[click.Command]] = {
    "With no server": [demo.demo, local.synthesize, local.evaluate, simulating.simulate],
    "Run the service": [serving.serve, serving.worker, serving.migrate],
    "Call a service": [
        training.upload,
        files.files,
        training.nodes,
        training.train,
        training.report,
        sharing.keys,
        sharing.release,
        sharing.generate,
        sharing.download,
        counting.counts,
        forecasting.forecast,
    ],
    "Look after it": [
        manage.datasets,
        manage.models,
        manage.jobs,
        manage.generations,
        budget.budget,
        manage.delete,
    ],
}


class _SectionedGroup(ErrorHandlingGroup):
    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{each.name:<11}", each.get_short_help_str(80)) for each in commands]
                )


def _with_hyphens(word: str) -> str:
    """A flag may be spelled as in the API, such as --max_seconds."""
    return word.replace("_", "-")


@click.group(
    cls=_SectionedGroup,
    commands=[command for commands in SECTIONS.values() for command in commands],
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        "token_normalize_func": _with_hyphens,
    },
    epilog="Exit codes: 1 the work failed, 2 the input was refused, 3 the key was missing or not "
    "allowed, 4 the service was unavailable.",
)
@click.version_option(package_name="tggan", message="%(package)s %(version)s")
def main() -> None:
    """Private synthetic temporal graphs.

    Calls to a service go to TGGAN_URL with the key in TGGAN_KEY. With neither, they go to
    `tggan serve` on this machine, as its owner.
    """
