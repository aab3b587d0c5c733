"""A worker process, and the cluster that it may feed."""
