"""The fourteen measures of Zhang et al. 2021 (section 5.1.3), and the MMD that compares them.

A measure turns `Samples` into one row for each sample. `continuous` and `mmd` need only numpy.
"""
