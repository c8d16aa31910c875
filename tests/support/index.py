"""A package index on loopback, serving tiny wheels with the upload times that a test gives them."""

import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote


class Index:
    def __init__(self, tls=None):
        """With `tls`, a server's SSL context, it speaks HTTPS."""
        self.projects = {}
        self.files = {}
        self.requests = []
        self.status = None  # when set, the answer to everything
        self.quarantined = set()
        self.headers = {}  # sent with every answer
        self.absent_status = 404
        self.only_html = False
        self.authorization = None
        self.login_page = None  # when set, the HTML that answers everything
        self.needs_login = lambda path, agent: True  # or only the requests that this accepts
        self.page_caching = "no-cache"
        self.wheels_allowed = threading.Event()
        self.wheels_allowed.set()
        self.held_pages = {}  # package: the event that its page waits for
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.root = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.root}/simple"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def add(self, name, version, day, code="", requires=(), tag="py3-none-any", **more):
        """`day` is the upload's date, or None. `more`: yanked, metadata, extra, a claimed size."""
        module = name.replace("-", "_")
        info = f"{module}-{version}.dist-info"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        members = {
            f"{module}.py": f"VERSION = {version!r}\n{code}\n",
            f"{info}/METADATA": metadata
            + "".join(f"Requires-Dist: {each}\n" for each in requires)
            + more.get("metadata", ""),
            f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
            **more.get("extra", {}),
        }
        listed = [path for path in [*members, f"{info}/RECORD"] if not path.endswith("/")]
        members[f"{info}/RECORD"] = "".join(f"{each},,\n" for each in listed)
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as wheel:
            for path, text in members.items():
                wheel.writestr(zipfile.ZipInfo(path), text)
        self.add_file(name, f"{module}-{version}-{tag}.whl", buffer.getvalue(), day, **more)

    def add_file(self, name, filename, content, day, **more):
        self.files[filename] = content
        entry = {
            "filename": filename,
            "url": f"{self.root}/files/{filename}",
            "hashes": {"sha256": hashlib.sha256(content).hexdigest()},
            "size": more.get("size", len(content)),
            "yanked": more.get("yanked", False),
        }
        if day:
            entry["upload-time"] = f"{day}T12:00:00Z"
        self.projects.setdefault(name, []).append(entry)

    def history(self, name, states, **more):
        """Releases 1.0, 1.1, ... a day apart. A letter is p(ass), b(ug), o(ther) or u(nbuilt)."""
        bodies = {"p": "pass", "b": "raise ValueError('the bug')", "o": "raise KeyError('else')"}
        for number, state in enumerate(states):
            tag = "py3-none-win_amd64" if state == "u" else "py3-none-any"
            code = f"def check(): {bodies.get(state, 'pass')}"
            self.add(name, f"1.{number}", f"2024-03-{number + 1:02}", code, tag=tag, **more)

    def set_dates(self, shown):
        """Hides the upload times, as some mirrors do, or shows them again."""
        old, new = ("hidden", "upload-time") if shown else ("upload-time", "hidden")
        for files in self.projects.values():
            for entry in files:
                entry[new] = entry.pop(old)

    def stop(self):
        for event in (self.wheels_allowed, *self.held_pages.values()):
            event.set()
        self._server.shutdown()
        self._server.server_close()


def _anchor(entry):
    address = f"/files/{quote(entry['filename'])}#sha256={entry['hashes']['sha256']}"
    time = f' data-upload-time="{entry["upload-time"]}"' if "upload-time" in entry else ""
    return f'<a href="{address}"{time}>{entry["filename"]}</a>\n'


def _handler(index):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            index.requests.append(self.path)
            kind, _, name = unquote(self.path).strip("/").partition("/")
            status, body, media = index.absent_status, b"", "application/octet-stream"
            is_login = index.login_page and index.needs_login(self.path, self.headers["User-Agent"])
            if index.status:
                status = index.status
            elif is_login:
                status, body, media = 200, index.login_page.encode(), "text/html"
            elif index.authorization not in (None, self.headers["Authorization"]):
                status = 401
            elif kind == "simple" and name in index.projects:
                if name in index.held_pages:
                    index.held_pages[name].wait(120)
                page = {"meta": {"api-version": "1.0"}, "name": name, "files": index.projects[name]}
                if name in index.quarantined:
                    page |= {"files": [], "project-status": {"status": "quarantined"}}
                status, body = 200, json.dumps(page).encode()
                media = "application/vnd.pypi.simple.v1+json"
                if index.only_html:
                    body, media = "".join(map(_anchor, index.projects[name])).encode(), "text/html"
            elif kind == "files" and name in index.files:
                index.wheels_allowed.wait(120)
                status, body = 200, index.files[name]
            self.send_response(status)
            self.send_header("Content-Type", media)
            self.send_header("Content-Length", str(len(body)))
            caching = index.page_caching if kind == "simple" else "max-age=9999"
            self.send_header("Cache-Control", "no-store" if is_login else caching)
            for header in index.headers.items():
                self.send_header(*header)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    return Handler
