"""The suites. Each takes a session and gives tables."""
