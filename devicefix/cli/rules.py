"""`devicefix rules`"""

from __future__ import annotations

import json

import click

from ..config.settings import Settings
from ..report.manual import rule_table, rules_page, summary_of
from .catalogue import rule_docs
from .console import show
from .options import plugin_option


@click.command("rules")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", "markdown"]),
    default="text",
    help="JSON and Markdown hold each rule's whole description.",
)
@plugin_option
def command(output_format: str, plugins: tuple[str, ...]) -> None:
    """List the rules, those of plug-ins too."""
    docs = rule_docs(Settings(plugins=plugins))
    if output_format == "json":
        rows = [
            {"rule": name, "summary": summary_of(doc), "doc": doc} for name, doc in docs.items()
        ]
        show(json.dumps(rows, indent=2))
    else:
        show(rules_page(docs) if output_format == "markdown" else rule_table(docs))
