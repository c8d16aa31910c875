"""A mock of GitHub on loopback: one issue, its comments in pages, and its attachments."""

import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

ISSUE = "/api/v3/repos/acme/widget/issues/7"


class GitHub:
    def __init__(self):
        self.body = ""
        self.comments = []  # each is an author and a text
        self.files = {}  # by path: the bytes, or an address to be sent on to
        self.claimed_sizes = {}
        self.pages_allowed = 99  # before the rate limit is used up
        self.requests = []  # each is a method, a path and the token that came with it
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))
        self.root = f"http://127.0.0.1:{self._server.server_port}"
        self.address = f"{self.root}/acme/widget/issues/7"
        self.env = {"GITHUB_API_URL": f"{self.root}/api/v3", "GITHUB_TOKEN": "for-the-mock"}
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def attach(self, name, content):
        """Returns the link in Markdown."""
        path = f"/user-attachments/files/{len(self.files) + 1}/{name}"
        self.files[path] = content
        return f"[{name}]({self.root}{path})"

    @property
    def downloads(self):
        return [path for method, path, _ in self.requests if method == "GET" and path in self.files]

    def answer(self, path, query):
        if path == ISSUE:
            issue = _post("reporter", self.body) | {
                "title": "A bug",
                "comments": len(self.comments),
            }
            return 200, {}, json.dumps(issue).encode()
        if path == f"{ISSUE}/comments":
            page, size = int(query["page"][0]), int(query["per_page"][0])
            if page > self.pages_allowed:
                return 403, {"X-RateLimit-Remaining": "0"}, b"{}"
            posts = [_post(*one) for one in self.comments[(page - 1) * size : page * size]]
            more = {"Link": f'<{self.root}{path}?page={page + 1}>; rel="next"'}
            return 200, more if self.comments[page * size :] else {}, json.dumps(posts).encode()
        content = self.files.get(path)
        if isinstance(content, str):
            return 302, {"Location": content}, b""
        if content is None:
            return 404, {}, b""
        name = path.rpartition("/")[2]
        return 200, {"Content-Length": self.claimed_sizes.get(name, len(content))}, content

    def stop(self):
        self._server.shutdown()
        self._server.server_close()


def _post(author, body):
    return {"user": {"login": author}, "body": body, "created_at": "2024-12-01T12:00:00Z"}


def _handler(github):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            github.requests.append((self.command, url.path, self.headers["Authorization"]))
            status, headers, body = github.answer(url.path, parse_qs(url.query))
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    return Handler


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
