"""The formats whose pixels a library decodes."""
