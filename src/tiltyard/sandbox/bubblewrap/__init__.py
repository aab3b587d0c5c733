"""The Linux back end."""
