"""Making a file smaller in its own format."""
