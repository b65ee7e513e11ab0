"""The expressions of COMPUTE and IF: tokens, syntax tree, parser, and what names mean."""

from engine.language.expressions.parser import parse_expression, parse_pasted
from engine.language.expressions.tree import Expression

__all__ = ["Expression", "parse_expression", "parse_pasted"]
