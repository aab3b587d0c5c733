"""Users, invitations, and what a user can do with their own data."""
