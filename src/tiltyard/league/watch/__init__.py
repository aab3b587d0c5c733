"""The public pages: home, games, the leaderboard and profiles. They only read."""
