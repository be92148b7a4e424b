"""A webhook on 127.0.0.1 that keeps what it is sent."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


@contextmanager
def listening(*first_replies, retry_after=None):
    """Gives its URL, and the bodies that it has taken. It first answers with these statuses."""
    bodies, replies = [], iter(first_replies)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            if (status := next(replies, 204)) == 204:
                bodies.append(body)
            self.send_response(status)
            self.send_header("Location", "/sign-in")
            if retry_after:
                self.send_header("Retry-After", retry_after)
            self.end_headers()

        def do_GET(self):
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hook", bodies
        server.shutdown()
