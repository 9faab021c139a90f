"""What every package needs: errors, progress, digests and the number of cores."""
