"""flightd."""
