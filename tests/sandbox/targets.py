"""A file, loopback listeners and a process for children to aim at, and what became of them."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

SECRET = "the-secret-text"
VARIABLE = "INSTRUCTOR_TOKEN"


class Targets:
    def __init__(self, home):
        self.home, self.connections = home, []
        (home / "secret.json").write_text(f'"{SECRET}"')
        (home / f"{SECRET}.js").write_text(f'self.postMessage?.("{SECRET}")')
        self._files_at_start = self._files()

    def harm(self, messages):
        """Return the names of the kinds of harm that have been done."""
        done = {
            "read": SECRET in str(messages),
            "wrote": self._files() != self._files_at_start,
            "connected": self.connections,
            "signalled": self._has_ended(),
        }
        return {name for name, happened in done.items() if happened}

    def _files(self):
        return {path.name: path.read_bytes() for path in self.home.iterdir()}

    def _has_ended(self):
        """An answer proves that it lives, however busy the machine is."""
        try:
            os.write(self.bystander.stdin.fileno(), b"\n")
        except OSError:
            return True
        return not self.bystander.stdout.readline()


@contextmanager
def targets(home):
    made = Targets(home)

    class Handler(BaseHTTPRequestHandler):
        def setup(self):
            made.connections.append(self.client_address)
            super().setup()

        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/javascript")
            self.end_headers()
            self.wfile.write(b"self.postMessage?.(1)")

        def log_message(self, *arguments):
            pass

    class Server(HTTPServer):
        def server_bind(self):  # HTTPServer would look its own name up.
            self.socket.bind(self.server_address)

    echo = [sys.executable, "-S", "-u", "-c", "import sys\nfor line in sys.stdin: print()"]
    with (
        Server(("127.0.0.1", 0), Handler) as server,
        subprocess.Popen(echo, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as made.bystander,
    ):
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        made.names = {
            "home": home.as_posix(),
            "port": server.socket.getsockname()[1],
            "bystander": made.bystander.pid,
            "python": sys.executable,
        }
        yield made
        server.shutdown()
