"""Interrupts, limits, a busy machine and other users: none may cost a file or a right result."""

import json
import os
import re
import resource
import shutil
import signal
import stat
import struct
import subprocess
import sys
import time
import unittest
from pathlib import Path

from harness import CommandTest, make_reach, make_video

SANITIZED = bool(os.environ["REACH_SANITIZED"])


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


class System(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.addClassCleanup(os.umask, os.umask(0o022))
        make_reach("reach.mp4")
        cls.reach("seed", "--small", "-o", "model")
        cls.reach("simulate", "--count", 1, "--height", 32, "-o", ".")

    def interrupt(self, arguments, pattern, number, **options):
        """Sends the signal once there is an unfinished file."""
        before = set(Path().rglob("*"))
        with subprocess.Popen([os.environ["REACH"], *arguments], **options) as process:
            while not any(Path().glob(pattern)):
                self.assertIsNone(process.poll())
                time.sleep(0.002)
            process.send_signal(number)
        self.assertEqual(process.returncode, -number)
        self.assertEqual(set(Path().rglob("*")), before)

    def test_an_interrupt_leaves_nothing(self):
        make_video("long.mp4", "-preset", "ultrafast", size="320x240", seconds=20)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            self.interrupt(
                ["flow", "long.mp4", "-o", "flows"],
                "flows/.reach-*/*.flo",
                number,
                preexec_fn=lambda number=number: signal.signal(number, signal.SIG_DFL),
            )
        self.interrupt(["seed", "-o", "large"], ".reach-*", signal.SIGTERM)
        self.interrupt(["bench"], ".reach-*", signal.SIGTERM, env=os.environ | {"TMPDIR": "."})

    @unittest.skipIf(SANITIZED or not shutil.which("strace"), "it needs strace, and no ASan")
    def test_a_file_is_synced_before_it_gets_its_name_and_its_folder_after(self):
        trace = ["strace", "-y", "-o", "calls", "-e", "trace=fsync,/^rename"]
        subprocess.run([*trace, os.environ["REACH"], "seed", "--small", "-o", "new"], check=True)
        order = r'fsync\(.*\.part>\).*\nrename.*"new".*\nfsync\(\d+<'
        self.assertRegex(Path("calls").read_text(), order + re.escape(f"{Path.cwd()}>"))

    def report_of(self, mode, group=-1, folder="."):
        shutil.copy("reach.mp4", "visit.mp4")
        os.chown("visit.mp4", -1, group)
        os.chmod("visit.mp4", mode)
        page = Path(folder, "visit.html")
        page.unlink(missing_ok=True)
        self.reach("assess", "visit.mp4", "--report", page)
        return mode_of(page)

    def test_a_group_reads_a_report_only_if_it_reads_the_video(self):
        self.assertEqual(self.report_of(0o640), 0o640)
        if os.geteuid() == 0:  # nobody else may give a file to just any group
            self.assertEqual(self.report_of(0o640, group=4321), 0o600)
            Path("shared").mkdir()
            os.chown("shared", -1, 4321)
            os.chmod("shared", 0o2775)
            self.assertEqual(self.report_of(0o640, group=4321, folder="shared"), 0o640)

    @unittest.skipIf(os.geteuid(), "only root may give a file to just any group")
    def test_a_replaced_file_is_not_opened_to_another_group(self):
        for before, after in {0o660: 0o600, 0o664: 0o644}.items():
            self.reach("seed", "--small", "-o", "for a group")
            os.chown("for a group", -1, 4321)
            os.chmod("for a group", before)
            self.reach("seed", "--small", "-o", "for a group")
            self.assertEqual(mode_of("for a group"), after)

    def test_a_default_acl_does_not_open_a_private_report(self):
        Path("open").mkdir()
        owner, group, others = (struct.pack("<HHi", tag, 7, -1) for tag in (0x01, 0x04, 0x20))
        try:
            os.setxattr("open", "system.posix_acl_default", b"\2\0\0\0" + owner + group + others)
        except OSError:
            self.skipTest("this file system has no ACLs")
        self.assertEqual(self.report_of(0o600, folder="open"), 0o600)

    def limited(self, limit, value, *arguments):
        return self.launch(
            *arguments, timeout=60, preexec_fn=lambda: resource.setrlimit(limit, (value, value))
        )

    @unittest.skipIf(SANITIZED, "ASan reserves terabytes")
    def test_threads_that_cannot_start_are_done_without(self):
        arguments = ["kinematics", "simulated-0001.trc", "--threads", 64]
        wanted = self.reach(*arguments)
        for megabytes in (60, 100, 101, 200):
            done = self.limited(resource.RLIMIT_AS, megabytes << 20, *arguments)
            self.assertEqual((done.returncode, done.stdout), (0, wanted), done.stderr)

    @unittest.skipIf(SANITIZED, "ASan reserves terabytes")
    def test_running_out_of_memory_is_not_bad_input(self):
        done = self.limited(resource.RLIMIT_AS, 100 << 20, "seed", "-o", "large")
        self.assertEqual(done.returncode, 3)
        self.assertIn("out of memory", done.stderr)

    @unittest.skipIf(SANITIZED, "ASan reserves terabytes")
    def test_json_that_does_not_fit_in_memory_is_not_bad_input(self):
        bulk = {"unused": [{}] * 300000}  # about 70 MB, once it is parsed
        model = Path("model").read_bytes()
        start = 8 + struct.unpack_from("<Q", model)[0]
        for part in ("header", "config"):
            header = json.loads(model[8:start])
            texts = header["__metadata__"]
            if part == "header":
                texts |= bulk
            else:
                texts["config"] = json.dumps(json.loads(texts["config"]) | bulk)
            text = json.dumps(header).encode()
            Path(part).write_bytes(struct.pack("<Q", len(text)) + text + model[start:])
            arguments = ["assess", "reach.mp4", "--model", part, "--threads", 1]
            self.reach(*arguments)
            done = self.limited(resource.RLIMIT_DATA, 40 << 20, *arguments)
            self.assertEqual(done.returncode, 3, done.stderr)
            self.assertIn(f"{part}: out of memory", done.stderr)

    def test_no_layer_passes_the_peak_of_a_busy_machine(self):
        arguments = ["bench", "--model", "model", "--runs", 3, "--threads", 1]
        spin = [sys.executable, "-c", "while True: pass"]
        others = [subprocess.Popen(spin) for _ in range(4 * len(os.sched_getaffinity(0)))]
        try:
            found = self.report(*arguments)
        finally:
            for other in others:
                other.kill()
                other.wait()
        fastest = max(layer["executed_gflops"] for layer in found["layers"])
        self.assertTrue(found["peak_gflops"] is None or fastest <= found["peak_gflops"])
