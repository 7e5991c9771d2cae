"""From labels to outlines that neighbours share."""
