"""The error that asks for what a file lacks."""

from typing import Literal

from hela.errors import InputError

Option = Literal["columns", "wavelength_unit", "flux_unit", "snr", "bad_flags"]


class MissingOptionError(InputError):
    """The file can be read once `option`, a keyword of `read_spectrum`, is given or corrected."""

    def __init__(self, message: str, option: Option) -> None:
        super().__init__(message, option)
        self.option = option
        self.add_note(f"In Python, pass {option}=... to read_spectrum.")

    def __str__(self) -> str:
        return self.args[0]
