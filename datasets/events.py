"""What higher apps may listen for, since this one cannot call them."""

from django.dispatch import Signal

poses_ready = Signal()
"""Sent with `dataset` and `clip_ids` once those clips have new poses."""
