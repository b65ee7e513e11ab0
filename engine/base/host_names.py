"""Host names as DNS has them."""


def ascii_host_name(name: str) -> str:
    """By IDNA 2008: Python's own codec would turn `faß` into `fass`, another host. Raises ValueError."""
    if not name.isascii():
        import idna

        labels = idna.uts46_remap(name, std3_rules=False).split(".")
        name = ".".join(label if label.isascii() else idna.alabel(label).decode() for label in labels)
    return name.encode("idna").decode().lower()  # for ASCII, the codec only checks the length of each label
