"""A mock of the Hugging Face Hub on loopback. It has one repository, team/model."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMITS = {"main": "a" * 40, "old": "b" * 40}

SIZES = {"huge.bin": 1 << 60}  # that it claims


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        sha = next(
            (sha for name, sha in COMMITS.items() if f"/{name}" in path or sha in path),
            COMMITS["main"],
        )
        files = self.server.files_at(sha)
        status, headers = 200, {"X-Repo-Commit": sha}
        if "/team/model" not in path:
            status, body, headers = 404, b"{}", {"X-Error-Code": "RepoNotFound"}
        elif "/tree/" in path:
            entries = [
                {
                    "type": "file",
                    "path": name,
                    "size": SIZES.get(name, len(content)),
                    "oid": _tag(content),
                }
                for name, content in files.items()
            ]
            body = json.dumps(entries).encode()
        elif path.startswith("/api/"):
            siblings = [{"rfilename": name} for name in files]
            body = json.dumps({"id": "team/model", "sha": sha, "siblings": siblings}).encode()
        else:
            body = files[path.partition("/resolve/")[2].partition("/")[2]]
            headers["ETag"] = f'"{_tag(body)}"'
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def _tag(content):
    return hashlib.sha1(content).hexdigest()


@contextmanager
def hub_for(lab, folder, files_at):
    """`files_at` gives a commit's files by name."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files_at = files_at
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        lab.env = {name: value for name, value in lab.env.items() if not name.startswith("HF_")}
        lab.env["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
        lab.env["HF_HOME"] = str(folder / "hub")
        try:
            yield
        finally:
            server.shutdown()
