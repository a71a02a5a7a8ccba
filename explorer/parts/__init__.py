"""What the sidebar and the views are built from."""
