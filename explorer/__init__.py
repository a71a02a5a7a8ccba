"""The Panel app. Run it with `hela serve`, or with `panel serve explorer` in a checkout."""
