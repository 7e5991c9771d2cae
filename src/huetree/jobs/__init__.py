"""The public functions: each takes any input, checks it once and calls the parts below."""
