"""The games that the site offers, and every file of theirs that it has ever played."""
