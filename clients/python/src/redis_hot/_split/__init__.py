"""One logical board over several keys."""
