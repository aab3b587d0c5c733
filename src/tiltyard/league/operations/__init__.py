"""What an operator needs: health, metrics, the status page, backups and clean-up."""
