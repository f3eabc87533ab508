"""Runs flightd beside its peers, checks that they agree, and reports the ratios.

docs/performance.md gives the method. Each module in `suites` measures one kind of work.
"""
