"""The one error of these benchmarks."""

import click


class BenchmarkError(click.ClickException):
    """No figure can be given. Status 1 is kept for a figure that misses its target."""

    exit_code = 2
