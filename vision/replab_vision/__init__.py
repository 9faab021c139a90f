"""Video in; frames and poses out."""
