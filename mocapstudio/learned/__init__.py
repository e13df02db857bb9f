"""The learned in-betweener: one small network for any skeleton, and its training."""
