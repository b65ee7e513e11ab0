"""Values, errors and limits, and their forms as text."""

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.masking import Masker
from engine.base.previews import preview
from engine.base.suggest import did_you_mean
from engine.base.text_files import decode_text
from engine.base.text_forms import quoted, text_form
from engine.base.values import Value, parse_json, parse_structure, publish, scrub, weigh, without_nulls

__all__ = [
    "Limits",
    "Masker",
    "Problem",
    "Value",
    "clip",
    "decode_text",
    "did_you_mean",
    "parse_json",
    "parse_structure",
    "preview",
    "publish",
    "quoted",
    "scrub",
    "text_form",
    "weigh",
    "without_nulls",
]
