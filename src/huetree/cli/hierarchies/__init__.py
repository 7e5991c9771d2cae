"""What the commands `segment` and `cluster` share."""
