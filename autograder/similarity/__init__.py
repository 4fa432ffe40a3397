"""`mfrl similar`: evidence of copying, for a person to weigh. It changes no grade."""
