"""The two papers' tables and main figures, computed again beside the published values."""
