"""`[store]`. Doubt about it closes it."""

from engine.language.settings import fill_settings
from engine.workspace.config import POSTGRES_SCHEMES, Config
from engine.workspace.config_tables.document import Document
from engine.workspace.owner_values import required_names

_SCHEMES = (*POSTGRES_SCHEMES, "redis://", "rediss://", "unix://")


def written_store_url(document: Document) -> object:
    """Environments are compared by this, since the variables of another are not set here."""
    table = document.tables.get("store")
    return table.get("url") if isinstance(table, dict) else None


def unset_in_store_url(document: Document, secret_names: tuple[str, ...]) -> tuple[str, ...]:
    written, setting = written_store_url(document), Config(secret_names=secret_names).setting
    return tuple(name for name in required_names(written) if setting(name) is None) if isinstance(written, str) else ()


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
