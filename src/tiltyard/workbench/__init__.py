"""What people run at home: matches, tournaments, evaluations and replays."""
