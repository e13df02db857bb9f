"""BVH, as real exporters write it."""
