"""Times devicefix beside other tools. Run `python -m benchmarks.speed --help`."""
