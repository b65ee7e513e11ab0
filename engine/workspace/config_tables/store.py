"""`[store]`. Doubt about it closes it."""

from engine.language.settings import fill_settings
from engine.workspace.config import POSTGRES_SCHEMES, Config
from engine.workspace.config_tables.document import Document

_SCHEMES = (*POSTGRES_SCHEMES, "redis://", "rediss://", "unix://")


def read_store_url(document: Document, secret_names: tuple[str, ...]) -> str | None:
    written = document.table("store", ["url"]).get("url")
    if written is None or "store" in document.doubted_in_env:
        return None
    if isinstance(written, str):
        url = fill_settings(written, Config(secret_names=secret_names).setting)
        if url.startswith(_SCHEMES):
            return url
        if not document.in_use and written.startswith("${"):  # the variable is set where that environment runs
            return None
    # The URL is not quoted, because it may hold a password.
    fix = 'Write url = "postgresql://USER@HOST/DATABASE" or "redis://HOST:PORT".'
    fix += " Or remove it, to keep workflows in the workspace."
    document.refuse("store.url", f"the store's url must start with one of {', '.join(_SCHEMES)}", fix)
    document.doubted.add("store")
    return None
