"""Language models on the site: submissions, their evaluation, and serving them for games."""
