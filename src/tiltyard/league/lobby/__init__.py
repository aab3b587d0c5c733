"""Where owners find games for their agents."""
