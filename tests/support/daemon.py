"""The real Docker daemon behind a loopback port, where a test may change what it says and hears."""

import contextlib
import json
import os
import re
import socket
import socketserver
import threading

import docker


class Relay:
    def __init__(self):
        self.info = {}  # replaces these keys of its /info
        self.version = {}
        self.refusal = None  # when set, why no container can be created
        self.created = []  # the body of each request to create one
        self.heads = []  # of every request
        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _handler(self))
        self._server.daemon_threads = True
        self.address = f"tcp://127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def own_answer(self, path, body):
        if path.endswith("/info") and self.info:
            return 200, docker.from_env().info() | self.info
        if path.endswith("/version") and self.version:
            return 200, docker.from_env().version() | self.version
        if path.endswith("/containers/create"):
            self.created.append(json.loads(body))
            return (500, {"message": self.refusal}) if self.refusal else None
        return None


def _pump(read, target):
    with contextlib.suppress(OSError, ValueError):
        while data := read(1 << 16):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


def _handler(relay):
    real = os.environ.get("DOCKER_HOST", "unix:///var/run/docker.sock").removeprefix("unix://")

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            head = b"".join(iter(lambda: self.rfile.readline().rstrip(b"\r\n") + b"\r\n", b"\r\n"))
            if not head:
                return
            relay.heads.append(head.decode())
            path = head.split()[1].decode().partition("?")[0]
            length = re.search(rb"Content-Length: (\d+)", head)
            body = self.rfile.read(int(length[1])) if path.endswith("containers/create") else b""
            if answer := relay.own_answer(path, body):
                text = json.dumps(answer[1])
                reply = (
                    f"HTTP/1.1 {answer[0]} -\r\nConnection: close\r\nContent-Length: {len(text)}"
                )
                self.wfile.write(f"{reply}\r\n\r\n{text}".encode())
                return
            with socket.socket(socket.AF_UNIX) as engine:
                engine.connect(real)
                # One request a connection, so that each is seen.
                engine.sendall(head.replace(b"keep-alive", b"close") + b"\r\n" + body)
                threading.Thread(target=_pump, args=(self.rfile.read1, engine), daemon=True).start()
                _pump(engine.recv, self.connection)
                with contextlib.suppress(OSError):
                    self.connection.shutdown(socket.SHUT_RDWR)

    return Handler
