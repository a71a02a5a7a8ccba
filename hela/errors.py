"""The one exception that means "fix your input"."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy, and is shown to the user as it is."""
