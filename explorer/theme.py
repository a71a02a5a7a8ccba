"""Colours and sizes of the light and the dark theme."""

from typing import Any

from hela.plots.palette import HIGHLIGHT, INK, MUTED

SIDEBAR_WIDTH = 290
FONT = "Roboto, sans-serif"
_DARK = {INK: "#e6eaf0", MUTED: "#9aa5b5", HIGHLIGHT: "#ffe27a"}
_FIELD = {"fontSize": 13}


def themed(color: str, is_dark: bool) -> str:
    return _DARK.get(color, color) if is_dark else color


def surface(is_dark: bool) -> str:
    return "#1a2029" if is_dark else "#ffffff"


def axis_style(is_dark: bool) -> dict[str, Any]:
    """Bokeh's axes, to match those that tiles draw."""
    return {
        "axis_line_color": None,
        "major_tick_line_color": "#747d8b" if is_dark else "#949baa",
        "major_tick_in": 4,
        "major_tick_out": 0,
        "minor_tick_line_color": None,
        "major_label_text_color": themed(MUTED, is_dark),
        "major_label_text_font": FONT,
        "major_label_text_font_size": "10px",
        "axis_label_text_color": themed(INK, is_dark),
        "axis_label_text_font": FONT,
        "axis_label_text_font_size": "11px",
        "axis_label_text_font_style": "normal",
    }


def _theme(is_dark: bool, accent: str, page: str, rule: str, signals: tuple[str, str, str]) -> dict[str, Any]:
    return {
        "palette": {
            "primary": {"main": accent},
            "background": {"default": page, "paper": surface(is_dark)},
            "text": {"primary": themed(INK, is_dark), "secondary": themed(MUTED, is_dark)},
            "divider": rule,
            **{name: {"main": color} for name, color in zip(("success", "warning", "error"), signals, strict=True)},
        },
        "shape": {"borderRadius": 6},
        "components": {
            "MuiOutlinedInput": {
                "defaultProps": {"notched": True},
                "styleOverrides": {"root": _FIELD, "input": {"paddingBlock": "7px !important", "paddingLeft": 10}},
            },
            "MuiInputLabel": {"defaultProps": {"shrink": True}, "styleOverrides": {"root": {"fontSize": 14}}},
            "MuiFormLabel": {"styleOverrides": {"root": _FIELD}},
            "MuiTooltip": {"styleOverrides": {"tooltip": {"fontSize": 12}}},
            "MuiButton": {"styleOverrides": {"root": {"textTransform": "none"}}},
        },
    }


THEMES = {
    "light": _theme(False, "#1f66b0", "#f3f5f8", "#dfe3ea", ("#17794f", "#a65c00", "#c2352b")),
    "dark": _theme(True, "#7db7f0", "#10141a", "#303846", ("#5fcf9a", "#f0b455", "#f58a80")),
}
_PAPER = {"bgcolor": "background.paper", "backgroundImage": "none"}
PAGE = {
    "& .header .MuiLinearProgress-root": {"display": "none"},
    "& .header": {
        **_PAPER,
        "boxShadow": "none",
        "color": "text.secondary",
        "borderBottom": 1,
        "borderColor": "divider",
    },
    "& .MuiToolbar-root": {"minHeight": 47, "height": 47, "paddingX": "14px", "margin": 0},
    "& .sidebar": _PAPER,
    "& .main": {"bgcolor": "background.default"},
}
