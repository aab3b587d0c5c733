"""The forum and the news blog."""
