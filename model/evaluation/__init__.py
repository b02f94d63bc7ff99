"""The owner's report: how close synthetic edges are to real ones, and whether they leak.

`evaluate` makes a `report.Report`, and `page` renders it. Those last two are light to import.
"""
