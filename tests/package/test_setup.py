"""How tools/setup/starpu.sh comes by StarPU's source, from a server on this machine."""

import functools
import hashlib
import http.server
import os
import re
import subprocess
import tarfile
import tempfile
import threading
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "tools/setup/starpu.sh"
IN_DEBIAN = "debian/pool/main/s/starpu/starpu_1.4.7+dfsg.orig.tar.gz"


class Sources(unittest.TestCase):
    """With a copy of the script that is pinned to a tiny tarball, which it cannot build."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="halograph-test-")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.tarball = self.folder / "release.tar.gz"
        with tarfile.open(self.tarball, "w:gz") as tar:
            tar.add(__file__, "starpu/README")
        pinned = hashlib.sha256(self.tarball.read_bytes()).hexdigest()
        self.write_program("starpu.sh", re.sub("[0-9a-f]{64}", pinned, SCRIPT.read_text(), count=1))

        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=self.folder)
        server = http.server.HTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.url = f"http://127.0.0.1:{server.server_port}"

    def write_program(self, name, text):
        (self.folder / name).write_text(text)
        (self.folder / name).chmod(0o755)

    def set_up(self, apt_mirror, release):
        self.write_program("apt-get", f"#!/bin/sh\necho {apt_mirror}")
        environment = {
            "PATH": f"{self.folder}:{os.environ['PATH']}",
            "HALOGRAPH_CACHE": str(self.folder / "cache"),
            "HALOGRAPH_STARPU_URL": f"{self.url}/{release}",
            "CC": "true",
            "MPI_CFLAGS": "",
            "MPI_LIBS": "",
        }
        return subprocess.run(
            [self.folder / "starpu.sh"],
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )

    def test_without_debians_file_it_takes_the_projects(self):
        done = self.set_up(f"{self.url}/ubuntu/", self.tarball.name)
        self.assertIn("building StarPU", done.stderr)

    def test_it_follows_a_list_of_mirrors(self):
        (self.folder / IN_DEBIAN).parent.mkdir(parents=True)
        self.tarball.rename(self.folder / IN_DEBIAN)
        (self.folder / "list").write_text(f"# mirrors\n{self.url}/debian\tpriority:1\n")
        done = self.set_up(f"mirror+file:{self.folder}/list/", "absent")
        self.assertIn("building StarPU", done.stderr)

    def test_another_file_is_not_built(self):
        done = self.set_up("", "starpu.sh")
        self.assertEqual(done.returncode, 3)
        self.assertIn("--starpu-tarball", done.stderr)
        self.assertEqual(list((self.folder / "cache").glob("starpu*")), [])


if __name__ == "__main__":
    unittest.main()
