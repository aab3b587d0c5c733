"""This machine's cores and sandboxes, and the matches and checks that run on them."""
