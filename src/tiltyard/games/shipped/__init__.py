"""Game files. Each imports nothing from Tiltyard, since sandboxes and entrants get it too."""
