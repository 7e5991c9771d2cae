"""Kernels for animations."""
