"""From simulations to a posterior, and what can be said about it."""
