"""Reading video through PyAV, and streams too long for memory."""
