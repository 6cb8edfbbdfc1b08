"""What stands around a server: nginx, buckets and upstreams, all on the loopback address."""
import contextlib
import hashlib
import hmac
import http.server
import json
import re
import shutil
import subprocess
import threading

import pytest

from support import BUILD, ROOT
from support.process import run
from support.service import spare_ports, wait_until

KEY_ID, SECRET_KEY = "symd", "not-a-secret"
TOKENS = "ci publish\nreader symbolize\ndebugger download\nall symbolize,download,publish\n"


def tokens_in(folder):
    (folder / "tokens").write_text(TOKENS)
    return folder / "tokens"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def bucket_variables(port):
    return {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}", "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY}


@contextlib.contextmanager
def nginx_before(ports, folder):
    """nginx with the configuration that the guide gives, less its TLS. Yields its port."""
    nginx = shutil.which("nginx", path=f"{BUILD}/nginx/usr/sbin:/usr/sbin")
    if not nginx:
        pytest.skip("nginx is not installed")
    [port] = spare_ports(1)
    text = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/guide-service.md").read_text(), re.S)[1]
    for old, new in zip(["10.0.0.1:8002", "10.0.0.2:8002", "listen 443 ssl"],
                        [*(f"127.0.0.1:{each}" for each in ports), f"listen 127.0.0.1:{port}"]):
        assert old in text
        text = text.replace(old, new)
    scratch = "".join(f"{kind}_temp_path {folder}/{kind};\n"
                      for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}\n"
        f"http {{ access_log off;\n{scratch}{re.sub('ssl_cert.*', '', text)}}}\n")
    with subprocess.Popen([nginx, "-p", folder, "-e", "stderr", "-c", "nginx.conf"]) as process:
        try:
            wait_until(lambda: (folder / "pid").exists() or process.poll() is not None)
            yield port
        finally:
            process.terminate()


class SeaweedFS:
    """A real S3 server, with the bucket "symbols". Its data outlasts a kill."""

    def __init__(self, folder):
        self.program = BUILD / "seaweedfs/bin/weed"
        if not self.program.exists():
            pytest.skip("SeaweedFS is not installed; ./dev does that if there is a micromamba")
        self.folder, self.ports, self.process = folder, spare_ports(8), None
        self.port = self.ports[0]
        folder.mkdir()
        (folder / "s3.json").write_text(json.dumps({"identities": [
            {"name": "symd", "actions": ["Admin"],
             "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET_KEY}]}]}))

    def ask(self, method, path):
        return run("curl", "-sf", "-m", "5", "--aws-sigv4", "aws:amz:us-east-1:s3", "-u",
                   f"{KEY_ID}:{SECRET_KEY}", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "-X",
                   method, *["-d", "x" * 4096] * (method == "PUT" and "/" in path),
                   f"http://127.0.0.1:{self.port}/{path}", status=None).returncode == 0

    def start(self):
        is_first = not self.process
        flags = [f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer")
                 for kind in ("", ".grpc")]
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(
                [self.program, "server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
                 "-master.telemetry=false", "-master.electionTimeout=200ms",
                 "-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=0",
                 "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock",
                 "-filer.localSocket=filer.sock",
                 *(f"{flag}={port}" for flag, port in zip(flags, self.ports))],
                cwd=self.folder, env={"HOME": str(self.folder)}, stdout=log, stderr=log)
        if is_first:
            wait_until(lambda: self.ask("PUT", "symbols"), pause=0.2)
        wait_until(lambda: self.ask("PUT", "symbols/ready") and self.ask("GET", "symbols/ready"),
                   pause=0.2)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class QuietHandler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


@contextlib.contextmanager
def listening(handler, **state):
    """Yields the server, which has `state` as its attributes."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        vars(server).update(state, url=f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


class BucketHandler(QuietHandler):
    """S3's objects, signatures and conditions. `server.hook` may answer with a status instead."""

    def is_signed(self):
        day, region, names, signature = re.fullmatch(
            rf"AWS4-HMAC-SHA256 Credential={KEY_ID}/(\d+)/([\w-]+)/s3/aws4_request, "
            r"SignedHeaders=(\S+), Signature=(\w+)", self.headers["Authorization"]).groups()
        needed = {"host", *(name.lower() for name in self.headers if name.lower()[:6] == "x-amz-")}
        canonical = [self.command, self.path, "",
                     *(f"{name}:{self.headers[name]}" for name in names.split(";")), "", names,
                     self.headers["x-amz-content-sha256"]]
        scope = [day, region, "s3", "aws4_request"]
        text = ["AWS4-HMAC-SHA256", self.headers["x-amz-date"], "/".join(scope),
                hashlib.sha256("\n".join(canonical).encode()).hexdigest()]
        key = f"AWS4{SECRET_KEY}".encode()
        for part in [*scope, "\n".join(text)]:
            key = hmac.digest(key, part.encode(), "sha256")
        return key.hex() == signature and names.split(";") == sorted({*names.split(";"), *needed})

    def do_GET(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        with self.server.lock:
            self.answer(body)

    def answer(self, body):
        status = self.server.hook(self.command, self.path) if self.is_signed() else 403
        stored = self.server.objects.get(self.path)
        tag = stored is not None and f'"{hashlib.md5(stored).hexdigest()}"'
        if status:
            self.reply(status, b"<Error><Code>Refused</Code></Error>")
        elif self.command != "PUT":
            self.reply(200, stored, ETag=tag) if tag else self.reply(404)
        elif self.headers.get("If-Match", tag) != tag or (self.headers["If-None-Match"] and tag):
            self.reply(412)
        else:
            self.server.objects[self.path] = body
            self.reply(200)

    do_HEAD = do_PUT = do_GET


def small_bucket():
    return listening(BucketHandler, objects={}, lock=threading.Lock(),
                     hook=lambda method, path: None)
