"""A proxy on loopback that plays Claude Code's token endpoint and forwards nothing. Prints its port, then serves.

A refresh token works once, as the real one does. Its arguments are the certificate and key that it ends each tunnel with.
"""

import json
import ssl
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKENS = {"access_token": "dummy-renewed-token", "refresh_token": "dummy-renewed-refresh", "expires_in": 28800}


class Handler(BaseHTTPRequestHandler):
    spent = False

    def do_CONNECT(self) -> None:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(sys.argv[1], sys.argv[2])
        self.send_response(200)
        self.end_headers()
        Handler(tls.wrap_socket(self.connection, server_side=True), self.client_address, self.server)

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("content-length", 0)))
        body = json.dumps(TOKENS | {"scope": "user:inference user:profile"}).encode()
        granted = self.path.endswith("/oauth/token") and not Handler.spent
        Handler.spent |= granted
        self.send_response(200 if granted else 400)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
