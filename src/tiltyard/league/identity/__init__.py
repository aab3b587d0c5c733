"""Which site this is, so that a database and a storage that do not belong together are never mixed."""
