"""The `events` variant, which scores any (source, target, time) from the edges before that time.

The score is the chance that the source, given that it has edges at that time, has one to the
target. Only `training` needs torch, so the API scores without it.
"""
