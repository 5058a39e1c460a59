"""PostgREST sets a role, a search_path and claims for each request, and listens for reloads."""

import base64
import hmac
import json
import os
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.request import ProxyHandler, Request, build_opener

OWN = os.environ["OWN_DATABASE"]
SECRET = "a throw-away secret of 32 bytes or more"


def psql(*arguments):
    subprocess.run(["psql", "-qX", "-v", "ON_ERROR_STOP=1", *arguments, OWN], check=True)


def token(claims):
    def encode(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    text = b".".join(encode(json.dumps(part).encode()) for part in ({"alg": "HS256"}, claims))
    return (text + b"." + encode(hmac.digest(SECRET.encode(), text, "sha256"))).decode()


def call(n, path, schema="public", body=None):
    headers = {
        "Authorization": "Bearer " + token({"role": f"clerk_{n}", "tenant": f"postgrest-{n}"}),
        "Content-Type": "application/json",
        "Content-Profile" if body else "Accept-Profile": schema,
    }
    request = Request(
        f"http://127.0.0.1:{port}/{path}", body and json.dumps(body).encode(), headers
    )
    with build_opener(ProxyHandler({})).open(request, timeout=30) as response:
        return json.loads(response.read() or "null")


def eventually(path):
    deadline = time.monotonic() + 30
    while True:
        try:
            return call(0, path)
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def work(n):
    for i in range(12):
        call(n, "notes", body={"body": f"note-{i}"})
        rows = call(n, f"whoami?select=who&body=eq.note-{i}", f"shop_{n}")
        assert rows == [{"who": f"clerk_{n} shop_{n} postgrest-{n}"}], rows
        rows = call(n, f"books?select=id,authors(name)&order=id&limit=1&offset={i}")
        assert rows == [{"id": i + 1, "authors": {"name": f"Author {i // 10 + 1}"}}], rows


version = subprocess.check_output(["postgrest", "--version"], text=True)
print("version:", version.split()[1], flush=True)
psql("-f", "setup.sql")
with socket.create_server(("127.0.0.1", 0)) as probe:
    port = probe.getsockname()[1]
settings = {
    "PGRST_DB_URI": f"postgresql:///{OWN}",
    "PGRST_DB_SCHEMAS": "public,shop_0,shop_1,shop_2,shop_3",
    "PGRST_DB_PRE_REQUEST": "public.enter",
    "PGRST_JWT_SECRET": SECRET,
    "PGRST_SERVER_HOST": "127.0.0.1",
    "PGRST_SERVER_PORT": str(port),
}
with subprocess.Popen(["postgrest"], env=os.environ | settings) as server:
    try:
        eventually("authors")
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(work, range(4)))
        # It finds a function only in its schema cache.
        psql("-c", "CREATE FUNCTION answer() RETURNS int STABLE LANGUAGE sql AS 'SELECT 42'")
        psql("-c", "NOTIFY pgrst, 'reload schema'")
        assert eventually("rpc/answer") == 42
    finally:
        server.terminate()
print("done")
