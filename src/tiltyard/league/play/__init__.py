"""Games on the site: from the queue to the result, the ratings and the spectators."""
