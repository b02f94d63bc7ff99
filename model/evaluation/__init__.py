"""The owner's report: the fidelity of synthetic edges, and a leak audit.

`evaluate` makes a `report.Report`, and `page` renders it. Those last two are light to import.
"""
