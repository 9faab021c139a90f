"""A release's content, its card, and how it differs from another."""
