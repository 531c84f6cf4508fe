"""The papers' experiments and the benchmarks. Run one as `python -m experiments.ilokano`."""
