"""What was built against the first release, or written for it."""
