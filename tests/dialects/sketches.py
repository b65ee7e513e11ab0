"""Short graphs whose root `in_dialect` can find."""

from tests.checks.drafts import sketch


def script(links="root>a>end", **nodes):
    return "\n".join(sketch(links, **nodes))
