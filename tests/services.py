"""A real PostgreSQL and a real S3 server, each in a folder of its own. scripts/services.sh installs them."""

import atexit
import itertools
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from tests.support import eventually, require


def free_ports(count):
    with ExitStack() as held:
        return [
            held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


class PostgreSQL:
    """`inside` is a command that enters the network namespace where it is to listen, on `addresses`.

    `through` is one that runs each of its programs, as its user.
    """

    def __init__(self, *, durable=False, inside=(), through=(), addresses="127.0.0.1"):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self._programs = Path(require(debian[-1] if debian else shutil.which("initdb"), "PostgreSQL")).parent
        self._inside, self._password, self._numbers = list(inside), secrets.token_hex(8), itertools.count(1)
        self._through = list(through)
        self.folder = Path(tempfile.mkdtemp(prefix="tiltyard-pg-", dir="/tmp"))
        (self.port,) = free_ports(1)
        (self.folder / "password").write_text(self._password)
        # PostgreSQL will not run as root.
        self._as_user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (os.geteuid() == 0)
        for path in [self.folder, self.folder / "password"] * bool(self._as_user):
            os.chown(path, 65534, 65534)
        options = [
            "--auth=scram-sha-256",
            "--pwfile=password",
            "--encoding=UTF8",
            "--locale=C.UTF-8",
            "--no-sync",
        ]
        self._run("initdb", "-D", "data", "-U", "tiltyard", *options)
        with (self.folder / "data/pg_hba.conf").open("a") as file:
            file.write("host all all samenet scram-sha-256\n")
        with (self.folder / "data/postgresql.conf").open("a") as file:
            file.write(f"port = {self.port}\nlisten_addresses = '{addresses}'\nfsync = {durable}\n")
            file.write(f"unix_socket_directories = '{self.folder}'\n")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        with suppress(AssertionError):
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "-D", "data", "-l", "log", "-w", "-t", "120", "start")

    def stop(self, mode="fast"):
        self._run("pg_ctl", "-D", "data", "-m", mode, "-w", "stop")

    def url(self, name="postgres", host="127.0.0.1"):
        """With no host, through its socket file, which every network namespace reaches."""
        where = "" if host else f"?host={self.folder}&port={self.port}"
        return f"postgresql://tiltyard:{self._password}@{f'{host}:{self.port}' if host else ''}/{name}{where}"

    def new_database(self):
        name = f"site{next(self._numbers)}"
        self.ask(f"CREATE DATABASE {name}")
        return name

    def ask(self, query):
        import psycopg

        with psycopg.connect(self.url(host=None), autocommit=True) as session:
            cursor = session.execute(query)
            return cursor.fetchall() if cursor.description else None

    def _run(self, program, *arguments):
        command = [*self._inside, *self._as_user, *self._through, self._programs / program, *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@cache
def shared_postgresql():
    server = PostgreSQL().__enter__()
    atexit.register(server.__exit__)
    return server


def database_settings(kind=None):
    """A new, empty database for a site, of the kind that the suite runs on unless one is named."""
    if (kind or os.environ.get("TILTYARD_TEST_DATABASE")) != "postgresql":
        return {"TILTYARD_DATABASE_URL": ""}
    server = shared_postgresql()
    return {"TILTYARD_DATABASE_URL": server.url(server.new_database())}


class S3:
    """SeaweedFS on loopback, with one bucket."""

    def __init__(self, folder):
        self._weed = require(
            shutil.which("weed") or shutil.which(f"{sys.prefix}/seaweedfs/bin/weed"), "SeaweedFS"
        )
        self.folder = folder
        names = [
            f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        ]
        self._ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.settings = {
            "bucket": "league",
            "prefix": "site",
            "endpoint": f"http://127.0.0.1:{self._ports['s3.port']}",
            "region": "us-east-1",
            "access_key": "tiltyard",
            "secret_key": secrets.token_hex(16),
        }

    def environment(self, **changes):
        return {f"TILTYARD_S3_{key.upper()}": value for key, value in (self.settings | changes).items()}

    def __enter__(self):
        keys = {"accessKey": self.settings["access_key"], "secretKey": self.settings["secret_key"]}
        identity = {"name": "site", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        command = [self._weed, "server", "-s3", "-s3.config=s3.json", "-dir=.", "-s3.port.iceberg=0"]
        command += [
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-master.telemetry=false",
            "-master.volumeSizeLimitMB=64",
        ]
        command += ["-volume.max=32", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]
        command += [f"-{name}={port}" for name, port in self._ports.items()]
        with (self.folder / "log").open("w") as log:
            self._process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        try:
            eventually(self._make_bucket, 120)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self._process.kill()
        self._process.wait()

    def client(self):
        import boto3

        return boto3.client(
            "s3",
            endpoint_url=self.settings["endpoint"],
            region_name=self.settings["region"],
            aws_access_key_id=self.settings["access_key"],
            aws_secret_access_key=self.settings["secret_key"],
        )

    def names(self):
        return sorted(
            item["Key"] for item in self.client().list_objects_v2(Bucket="league").get("Contents", [])
        )

    def _make_bucket(self):
        assert self._process.poll() is None, (self.folder / "log").read_text()
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._ports["s3.port"])):
            return self.client().create_bucket(Bucket="league")
        return None
