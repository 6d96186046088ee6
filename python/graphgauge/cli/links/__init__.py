"""``graphgauge links``: split a network, score baselines, evaluate scores and audit a split."""

import click

from graphgauge.cli.links import audit, pairs, ranking, scores, split


@click.group(
    commands=[
        split.split,
        audit.audit,
        pairs.pairs,
        pairs.score,
        scores.baselines,
        scores.evaluate,
        ranking.rank,
        ranking.top,
    ]
)
def command() -> None:
    """Evaluate link predictors."""
