"""How to do what other languages have a function for, and MiniGraph has no plugin for."""

_STEP = "use a Python step (help python): "
_WAYS = {
    "sort sorted sortby orderby order rank top": _STEP + 'return sorted(body["items"], key=…).',
    "reverse reversed": _STEP + 'return body["items"][::-1].',
    "split words lines tokenize": _STEP + 'return body["text"].split(";").',
    "join implode": _STEP + 'return ", ".join(body["items"]). f:concat joins single values.',
    "upper uppercase toupper touppercase lower lowercase tolower tolowercase capitalize title trim strip ltrim rtrim "
    "replace replaceall pad padleft padright padstart padend repeat indexof format": (
        _STEP + "text has upper, lower, strip, replace, find and zfill there."
    ),
    "regex regexp match matches extract test": _STEP + "it has the module re.",
    "group groupby countby flatten flat flatmap chunk partition reduce merge keys values entries take limit": (
        _STEP + "it has lists, maps and itertools."
    ),
    "sum total avg average mean median": _STEP + 'return sum(body["numbers"]). f:add adds single values.',
    "hash md5 sha1 sha256": _STEP + "it has the module hashlib.",
    "csv parsecsv tocsv tojson": _STEP + "it has the modules csv and json.",
    "addhours addminutes timezone totimezone toutc weekday": _STEP + "it has the module datetime.",
    "filter where select find": "use a query, such as $.input.body.rows[?@.size > 5] (help filter).",
    "map pluck each foreach": "use a query, such as $.input.body.rows[*].name, or for_each[] (help for-each).",
    "append push": "end the target in [], as in model.item -> model.items[]. f:concat joins text.",
    "abs floor ceil sqrt pow min max random": "use a statement of graph.math, such as COMPUTE: n -> NAME(…).",
    "gte lte ge le": "use a statement of graph.math, such as COMPUTE: ok -> {model.a} >= {model.b}.",
    "sleep wait delay": "use the statement DELAY: 1000 in a graph.math node.",
}
_BY_NAME = {name: way for names, way in _WAYS.items() for name in names.split()}


def other_way(name: str) -> str | None:
    """A fix for somebody who has called a function of that name."""
    plain = name.strip().lower().replace("_", "")
    way = _BY_NAME.get(plain) or _BY_NAME.get(plain.removesuffix("list").removesuffix("desc").removesuffix("asc"))
    return way and f"Instead, {way.replace('NAME', plain)}"
