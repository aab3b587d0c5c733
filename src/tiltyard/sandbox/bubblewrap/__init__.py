"""The Linux back end."""

NOBODY = 65534
# Exists only in the mount namespace of the guardian's child.
STAGE = "/tmp"
