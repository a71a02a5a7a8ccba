"""What one visitor has chosen and computed. Nothing here draws."""
