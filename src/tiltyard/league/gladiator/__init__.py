"""The Gladiator tab: an owner links repos, approves their commits, and has them diagnosed."""
