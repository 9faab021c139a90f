"""What higher apps may listen for, since this one cannot call them."""

from django.dispatch import Signal

poses_ready = Signal()
"""Sent with `dataset` and `clip_ids` once those clips have new poses."""

release_cut = Signal()
"""Sent with `release` and its `clips`. A listener's failure is logged, and does not undo the release."""
