"""slopewise reliability"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import printed
from slopewise.features.reliability.api import reliability
from slopewise.present.result import Result


@click.command("reliability")
@click.argument("file", type=options.FILE)
@click.argument("items", nargs=-1, required=True)
@printed
@options.frequencies
@options.scheduler
@options.reading
def command(file: str, **keywords: Any) -> Result:
    """slopewise reliability examples/items.csv q1 q2 "6 - q3" q4"""
    return reliability(file, **options.given(keywords))
