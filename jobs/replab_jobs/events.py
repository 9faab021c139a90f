from django.dispatch import Signal

hourly = Signal()
"""Sent on each worker soon after it starts, and then every hour. A receiver queues whatever takes long."""
