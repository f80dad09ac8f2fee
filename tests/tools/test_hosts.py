"""Ranks on several hosts, with MPI over TCP between them.

A host is a namespace with its own network, name and /dev/shm. A bridge joins them, inside one more
namespace, which this script runs in. So the machine's own network is neither changed nor reached,
and no process outlives the script.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import BACKEND, LATTICE, MPIEXEC, SKIPPED, N, distance, main
from test_gauge import OnGauge, free_correlator

ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
NAMES = ("alpha", "beta", "gamma")


def shell(script, *arguments):
    subprocess.run(["sh", "-ec", script, "sh", *map(str, arguments)], check=True)


class Host:
    def __init__(self, name, address):
        self.address = address
        start = 'hostname "$0"; mount -t tmpfs none /dev/shm; echo up; exec cat'
        self.process = subprocess.Popen(
            ["unshare", "--net", "--uts", "--mount", "sh", "-ec", start, name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.process.stdout.readline() == b"up\n"
        shell(
            """ip link add name $1 master eth0 up type veth peer name eth0 netns $2
            nsenter --target $2 --net sh -ec "ip address add $3/24 dev eth0
                ip link set eth0 up; ip link set lo up" """,
            name,
            self.process.pid,
            address,
        )

    def bytes_sent(self):
        table = Path(f"/proc/{self.process.pid}/net/dev").read_text()
        return int(table.partition("eth0:")[2].split()[8])


class Hosts(OnGauge):
    @classmethod
    def setUpClass(cls):
        shell("""ip link set lo up; ip link add name eth0 up type bridge
            ip address add 192.0.2.100/24 dev eth0""")
        cls.hosts = [Host(name, f"192.0.2.{i}") for i, name in enumerate(NAMES, 1)]
        for host in cls.hosts:
            cls.addClassCleanup(host.process.communicate)

        folder = tempfile.TemporaryDirectory(prefix="halograph-test-")
        cls.addClassCleanup(folder.cleanup)
        login = Path(folder.name) / "login"  # in place of ssh
        cases = " ".join(f"{host.address}) pid={host.process.pid};;" for host in cls.hosts)
        login.write_text(
            f"#!/bin/sh\ncase $1 in {cases} esac\nshift\n"
            'exec nsenter --target $pid --net --uts --mount sh -c "$*"\n'
        )
        login.chmod(0o755)
        os.environ.update(
            OMPI_MCA_plm_rsh_agent=str(login),
            PRTE_MCA_plm_ssh_agent=str(login),
            OMPI_MCA_pml="ob1",
            OMPI_MCA_btl="self,tcp",
            OMPI_MCA_hwloc_base_binding_policy="none",
            PRTE_MCA_hwloc_default_binding_policy="none",
            PRTE_MCA_rmaps_default_mapping_policy="slot",
            HYDRA_LAUNCHER="rsh",
            HYDRA_LAUNCHER_EXEC=str(login),
            HYDRA_IFACE="eth0",  # which the bridge and each host must have
        )

    def across(self, ranks, arguments, **how):
        """The report of a run with so many ranks on each host."""
        slots = [f"{host.address}:{count}" for host, count in zip(self.hosts, ranks, strict=False)]
        launcher = [MPIEXEC[0], "-host", ",".join(slots), *MPIEXEC[1:]]
        return self.report(arguments, ranks=sum(ranks), launcher=launcher, **how)

    def test_only_the_ranks_of_one_host_are_peers(self):
        placement = self.across([2, 1], ["info", "--backend", BACKEND])["placement"]
        found = [(rank["node"], rank["peers"]) for rank in placement]
        self.assertEqual(found, [("alpha", [1]), ("alpha", [0]), ("beta", [])])

    def test_hosts_that_claim_one_name_but_share_no_memory_use_mpi(self):
        alike = {**os.environ, "HALOGRAPH_NODE": "same"}
        placement = self.across([1, 1], ["info", "--backend", BACKEND], env=alike)["placement"]
        self.assertEqual([(rank["node"], rank["peers"]) for rank in placement], 2 * [("same", [])])
        self.across([1, 1], self.command("apply", "--policy", "peer"), env=alike)
        self.assertLess(distance(np.load(self.out), self.exact(self.a)), 1e-14)

    def test_the_halos_of_each_policy_cross_the_wire_and_give_the_same_bits(self):
        solve = self.command("solve", "--grid", "1,1,1,3", "--tune", "off", "--no-even-odd")
        solve += ["--solver", "cgnr"]
        steps = self.report(solve)["iterations"]
        alone = np.load(self.out)
        self.assertLess(distance(self.exact(alone), self.a), 1e-10)
        face_bytes = 16 * N * np.prod(LATTICE[1:])  # four of which leave a rank in each step
        before = self.hosts[2].bytes_sent()
        policies = self.across([1, 1, 1], ["info", "--backend", BACKEND])["policies"]
        to_start = self.hosts[2].bytes_sent() - before
        for policy in policies:
            with self.subTest(policy):
                before = self.hosts[2].bytes_sent()
                self.out.unlink()
                self.across([1, 1, 1], [*solve, "--policy", policy])
                self.assertTrue((np.load(self.out) == alone).all())
                sent = self.hosts[2].bytes_sent() - before - to_start
                self.assertGreater(sent, 4 * steps * face_bytes)

    def test_a_tuned_solve_with_neighbours_on_its_own_host_and_on_another(self):
        report = self.across([2, 2], self.command("solve", "--grid", "1,2,1,2"))
        self.assertGreater(report["tunings"], 0)
        self.assertLess(distance(self.exact(np.load(self.out)), self.a), 1e-10)

    def test_multigrid_finds_the_free_correlator(self):
        pion = self.on_gauge("pion", "--mass", 0.3, "--tile", "1,1,1,2", "--vectors", 4)
        report = self.across([1, 1], [*pion, "--tune", "off"])
        exact = free_correlator((4, 2, 2, 8), 0.3, antiperiodic=True)
        np.testing.assert_allclose(report["correlator"], exact, rtol=1e-8)


def why_not():
    if missing := [tool for tool in ("unshare", "nsenter", "ip") if not shutil.which(tool)]:
        return f"{missing[0]} is absent"
    trial = (
        "ip link add type bridge; ip link add type veth; unshare -um mount -t tmpfs none /dev/shm"
    )
    done = subprocess.run(
        [*ISOLATED, "sh", "-ec", trial], capture_output=True, text=True, check=False
    )
    return f"network namespaces cannot be made: {done.stderr}" if done.returncode else ""


if __name__ == "__main__":
    if os.environ.get("HALOGRAPH_TEST_ISOLATED"):
        main()
    os.environ["PATH"] += ":/usr/sbin"
    if reason := why_not():
        print("skipped:", reason)
        sys.exit(SKIPPED)
    os.environ["HALOGRAPH_TEST_ISOLATED"] = "1"
    os.execvp(ISOLATED[0], [*ISOLATED, sys.executable, "-B", *sys.argv])
