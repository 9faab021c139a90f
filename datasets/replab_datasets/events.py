"""What higher apps may listen for, since this one cannot call them."""

from django.dispatch import Signal

poses_ready = Signal()
"""Sent with `dataset` and `clip_ids` once those clips have new poses."""

flow_ready = Signal()
"""Sent with `dataset` once videos that were prepared without optical flow have been given it."""

release_cut = Signal()
"""Sent with `release` and its `clips`. A listener's failure is logged, and does not undo the release."""

clips_withdrawn = Signal()
"""Sent with `release` and `positions`, inside the transaction that erases those of its clips.

The positions are in the manifest as it was. The release has its new one, where the later clips have moved up.
"""

deleting_release = Signal()
"""Sent with `release`, inside the transaction that deletes it. Listeners delete what points at it."""
