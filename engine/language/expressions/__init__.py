"""The expressions of COMPUTE, CONDITION, DECIMAL and IF: tokens, syntax tree, parser, and what names mean."""

from engine.language.expressions.modes import Keyword
from engine.language.expressions.parser import parse_expression, parse_pasted
from engine.language.expressions.tree import Expression

__all__ = ["Expression", "Keyword", "parse_expression", "parse_pasted"]
