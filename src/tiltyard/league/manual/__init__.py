"""The pages under /docs. Their figures come from the rule sets and settings in force."""
