"""What higher apps may listen for, since this one cannot call them."""

from django.dispatch import Signal

poses_ready = Signal()
"""Sent with `dataset` and `clip_ids` once those clips have new poses."""

flow_ready = Signal()
"""Sent with `dataset` once videos that were prepared without optical flow have been given it."""

release_cut = Signal()
"""Sent with `release` and its `clips`. A listener's failure is logged, and does not undo the release."""

withdrawing_clips = Signal()
"""Sent with `release` and `positions`, just before those of its clips are erased and the later ones move up.

A listener does its slow work at once, and returns a function that saves it. That is called inside the
transaction which changes the release, where on SQLite every labeller's save waits for it.
"""

deleting_release = Signal()
"""Sent with `release`, inside the transaction that deletes it. Listeners delete what points at it."""
