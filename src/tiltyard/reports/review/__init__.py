"""Why games were won and lost."""
