"""A real PostgreSQL on loopback. tests/conftest.py offers it as the fixtures `postgres_server` and `postgres_url`."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

PASSWORD = "s3cret-word"
USER = "minigraph"


def find_programs():
    """The folder of the server's programs, or None. Debian keeps them off the PATH."""
    on_path = [Path(found).resolve()] if (found := shutil.which("initdb")) else []
    debians = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest_first = sorted(debians, key=lambda path: float(path.parts[-3]), reverse=True)
    return next((path.parent for path in (*on_path, *newest_first) if path.with_name("postgres").exists()), None)


def _as_its_owner():
    """Options for `subprocess`, since PostgreSQL refuses to run as root."""
    if os.name != "posix" or os.geteuid() != 0:
        return {}
    import pwd

    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


class PostgresServer:
    def __init__(self, folder, durable):
        self.folder, self.durable = folder, durable
        self._programs, self._owner, self._numbers = find_programs(), _as_its_owner(), count(1)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        password_file = folder / "password"
        password_file.write_text(PASSWORD, encoding="utf-8")
        if self._owner:
            for path in (folder, password_file):
                os.chown(path, self._owner["user"], self._owner["group"])
        options = ["-D", "data", "-U", USER, "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-locale"]
        command = [self._programs / "initdb", *options, "--no-sync"]
        made = subprocess.run(command, cwd=folder, capture_output=True, text=True, **self._owner)
        assert made.returncode == 0, made.stderr

    def start(self):
        """Also after `stop`, with the same port and data."""
        import psycopg

        settings = {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        settings |= {"max_connections": 200, "fsync": "on" if self.durable else "off"}
        command = [
            self._programs / "postgres",
            "-D",
            "data",
            *(f"--{name}={value}" for name, value in settings.items()),
        ]
        log = self.folder / "postgres.log"
        with log.open("wb") as output:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=output, **self._owner)
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(psycopg.OperationalError), self.connect():
                return
            time.sleep(0.02)
        self.stop()
        raise AssertionError(f"PostgreSQL did not start:\n{log.read_text(encoding='utf-8')}")

    def stop(self):
        """As in a crash: connections are cut, and the next start recovers."""
        self.process.send_signal(getattr(signal, "SIGQUIT", signal.SIGTERM))
        self.process.wait()

    def url(self, database):
        return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def connect(self, url=None):
        import psycopg

        return psycopg.connect(url or self.url("postgres"), autocommit=True)

    @contextmanager
    def database(self, options=""):
        """The URL of an empty database."""
        name = f"test_{next(self._numbers)}"
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        try:
            yield self.url(name)
        finally:
            with self.connect() as connection:
                connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def running_postgres(durable=False):
    """Unless it is `durable`, it never waits for the disk."""
    # Root's own temporary folder may be closed to the user that the server runs as.
    with tempfile.TemporaryDirectory(prefix="minigraph-postgres-", dir="/tmp" if _as_its_owner() else None) as folder:
        server = PostgresServer(Path(folder), durable)
        server.start()
        try:
            yield server
        finally:
            server.stop()
