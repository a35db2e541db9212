"""`devicefix explain`"""

from __future__ import annotations

import click

from ..config.settings import Settings
from ..config.spelling import suggestion
from ..model.findings import UsageError
from ..report.manual import explanation
from .catalogue import rule_docs
from .console import show
from .options import complete_rule, plugin_option


@click.command("explain")
@click.argument("rule", shell_complete=complete_rule)
@plugin_option
def command(rule: str, plugins: tuple[str, ...]) -> None:
    """Show a rule's cause, with the code before and after."""
    docs = rule_docs(Settings(plugins=plugins))
    if rule not in docs:
        raise UsageError(f"Unknown rule '{rule}'. {suggestion(rule, docs)}")
    show(explanation(rule, docs[rule]))
