"""A real redis-server on loopback. Import the `redis_server` fixture into a test module to use it."""

import shutil
import socket
import subprocess
import time

import pytest

PASSWORD = "s3cret-word"


class RedisServer:
    def __init__(self, folder):
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"

    def start(self):
        log = self.folder / "redis.log"
        log.write_bytes(b"")
        options = {"port": self.port, "bind": "127.0.0.1", "requirepass": PASSWORD, "save": "", "logfile": log}
        arguments = [part for name, value in options.items() for part in (f"--{name}", str(value))]
        self.process = subprocess.Popen(["redis-server", *arguments], cwd=self.folder)
        deadline = time.monotonic() + 20
        while b"ready to accept connections" not in log.read_bytes().lower():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                pytest.fail(f"redis-server did not start:\n{log.read_text(encoding='utf-8')}")
            time.sleep(0.01)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def client(self):
        import redis

        return redis.Redis.from_url(self.url, protocol=2)


@pytest.fixture
def redis_server(tmp_path_factory):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed, so the Redis store is not tested")
    pytest.importorskip("redis", reason="the redis extra is not installed, so the Redis store is not tested")
    server = RedisServer(tmp_path_factory.mktemp("redis"))
    server.start()
    yield server
    server.stop()
