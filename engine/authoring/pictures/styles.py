"""How pictures look. An icon is a stroked path on a 16 by 16 grid."""

from typing import NamedTuple


class Style(NamedTuple):
    title: str
    colour: str  # readable on light and on dark backgrounds
    icon: str


STYLES = {
    "root": Style("start", "#16a36a", "M5 3l8 5-8 5z"),
    "end": Style("finish", "#64748b", "M4 14V2.5M4 3h8l-2 3 2 3H4"),
    "mapper": Style("mapper", "#3b82f6", "M2.5 5.5h10M10 3l2.5 2.5L10 8M13.5 10.5h-10M6 8l-2.5 2.5L6 13"),
    "math": Style("math", "#8b5cf6", "M12 3H4l4.5 5L4 13h8"),
    "decision": Style("decision", "#d97f06", "M8 2l6 6-6 6-6-6z"),
    "fetcher": Style("fetcher", "#0e9fb8", "M8 2a6 6 0 100 12A6 6 0 008 2zM2 8h12M8 2c-3 3-3 9 0 12M8 2c3 3 3 9 0 12"),
    "task": Style("task", "#db4b96", "M9 2L3.5 9H8l-1 5 5.5-7H8z"),
    "python": Style("python", "#3776ab", "M3 4l4 4-4 4M9 12.5h4.5"),
    "extension": Style("extension", "#6366f1", "M2.5 2.5h7v7h-7zM12 6.5h1.5v7h-7V12"),
    "async": Style("async", "#6366f1", "M7 3H3v10h10V9M9.5 2.5h4v4M13.5 2.5L7.5 8.5"),
    "join": Style("join", "#0d9f8f", "M3 2.5c0 4 5 3 5 7v4M13 2.5c0 4-5 3-5 7M5.5 11L8 13.5l2.5-2.5"),
    "suspend": Style("suspend", "#ea6a1e", "M5.5 3v10M10.5 3v10"),
    "resume": Style("resume", "#ea6a1e", "M3.5 3v10M7 3l6.5 5L7 13z"),
    "island": Style("island", "#7c8a3a", "M8 2.5L14 6 8 9.5 2 6zM2 10l6 3.5 6-3.5"),
    "dictionary": Style("dictionary", "#0e9fb8", "M8 4.5Q6 3 2 3.5v9q4-.5 6 1 2-1.5 6-1v-9Q10 3 8 4.5v9"),
    "provider": Style("provider", "#0d9f8f", "M2.5 3h11v4h-11zM2.5 9h11v4h-11zM5 5h.1M5 11h.1"),
    "module": Style("module", "#8b5cf6", "M5.5 4L2 8l3.5 4M10.5 4L14 8l-3.5 4"),
    "data": Style("data", "#64748b", "M2.5 3h11v10h-11zM2.5 6.5h11M6.5 6.5V13"),
    "plain": Style("no skill", "#64748b", "M8 4.5a3.5 3.5 0 100 7 3.5 3.5 0 000-7z"),
    "unknown": Style("unknown skill", "#e5484d", "M5.5 6a2.5 2.5 0 114 2C8.5 8.7 8 9 8 10M8 13v.1"),
}


class Palette(NamedTuple):
    background: str
    card: str
    frame: str
    border: str
    text: str
    muted: str
    line: str
    jump: str
    failure: str


LIGHT = Palette("#f8f9fb", "#ffffff", "#f0f2f6", "#d3d9e2", "#1a2230", "#5c687a", "#8d99ab", "#b45f06", "#d1293d")
DARK = Palette("#0e1219", "#1a202b", "#131822", "#323c4d", "#e6eaf1", "#97a3b6", "#66748a", "#f0ad4a", "#ff6b78")
