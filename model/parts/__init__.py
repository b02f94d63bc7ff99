"""A dataset on storage: a description, and one part for each file.

A part holds its rows in order of bucket. A row's bucket follows from the pseudonym of its unit, so
any range of buckets is a shard that holds all of its units' rows, from every file.
"""
