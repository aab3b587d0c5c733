"""The competition file, and what happens next in a competition."""
