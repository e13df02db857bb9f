"""A stand-in for the CMU site on loopback, with synthetic takes and ways to go wrong."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ASF = b""":version 1.10
:units
  length 0.45
  angle deg
:root
  order TX TY TZ RX RY RZ
  axis XYZ
  position 0 0 0
  orientation 0 0 0
:bonedata
  begin
    id 1
    name spine
    direction 0 1 0
    length 9
    axis 0 0 0 XYZ
    dof rx
  end
:hierarchy
  begin
    root spine
  end
"""


def amc(frames):
    rows = (f"{n + 1}\nroot {n / 10} 16 0 0 0 0\nspine {n % 40}\n" for n in range(frames))
    return ":FULLY-SPECIFIED\n:DEGREES\n{}".format("".join(rows)).encode()


FILES = {
    "/subjects/02/02.asf": ASF,
    "/subjects/02/02_01.amc": amc(30),
    "/subjects/02/02_02.amc": amc(4000),
    "/subjects/124/124.asf": ASF.replace(b"length 9", b"length 8"),
    "/subjects/124/124_01.amc": amc(20),
}


def answer(content, status=200, length=len):
    """`length` gives the length to state, or None."""

    def send(handler):
        handler.send_response(status)
        if length:
            handler.send_header("Content-Length", str(length(content)))
        handler.end_headers()
        with contextlib.suppress(OSError):  # the client may have had enough
            handler.wfile.write(content)

    return send


@contextlib.contextmanager
def serving():
    """The server has a `url`, `answers` by path that a test may change, and the paths `asked` for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            server.answers.get(self.path, answer(b"<html>Not found</html>", 404))(self)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.asked = f"http://127.0.0.1:{server.server_port}", []
        server.answers = {path: answer(content) for path, content in FILES.items()}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
