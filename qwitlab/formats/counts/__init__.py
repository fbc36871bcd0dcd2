"""Counts files and objects: each setting with its outcomes and how often they were seen.

``sources`` finds the batches in whatever the user gives, and ``dataset`` turns them into arrays.
"""

from qwitlab.formats.counts.encoding import encode_counts

__all__ = ["encode_counts"]
