"""A hierarchy whose top levels follow objects, and regions grown from markers."""
