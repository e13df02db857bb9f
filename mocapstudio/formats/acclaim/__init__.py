"""Acclaim's pair of files: a skeleton in ASF, and its motion in AMC."""
