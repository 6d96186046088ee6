"""``graphgauge links``: split a network, score baselines, judge scores and audit a split."""

import click

from graphgauge.cli.links import audit, scores, split


@click.group(commands=[split.split, audit.audit, scores.baselines, scores.evaluate])
def command() -> None:
    """Evaluate link predictors."""
