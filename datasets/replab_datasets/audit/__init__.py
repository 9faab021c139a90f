"""What looks wrong in a dataset. Plain values in, findings out."""
