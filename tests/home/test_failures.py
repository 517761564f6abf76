"""A killed server, a full disk, bad videos and decoders that crash, hang or grow."""

import http.client
import os
import random
import re
import resource
import signal
import subprocess
import threading
import time
import unittest
from pathlib import Path

from clinic import ServerTest, answers
from driver import PASSWORD, status_of, wait_for
from harness import make_video


class Failures(ServerTest):
    def begin_upload(self, server, patient):
        """Sends half of a video, and returns once the server is storing it."""
        before = self.uploads(server)
        connection = server.connect()
        self.addCleanup(connection.close)
        headers = patient.headers | {"Content-Length": str(len(self.video))}
        connection.request("POST", f"{patient.home}/videos", self.video[:1000], headers)
        wait_for(lambda: self.uploads(server) != before)
        return connection

    def in_assessment(self, patient):
        sent = patient.call("POST", "~/videos", self.video)
        wait_for(lambda: patient.call("GET", f"~/evaluations/{sent['id']}")["state"] == "assessing")
        return sent

    def failed(self, result, words):
        self.assertEqual((result["state"], result["score"]), ("failed", None))
        self.assertIn(words, result["message"])

    def test_stopping_during_an_upload_and_an_assessment_loses_nothing(self):
        server, _, patient = self.clinic()
        for how in (signal.SIGKILL, signal.SIGTERM):
            assessor = self.freeze_assessor(server)
            sent = [self.in_assessment(patient), patient.call("POST", "~/videos", self.video)]
            self.assertEqual((sent[1]["state"], sent[1]["ahead"]), ("waiting", 1))
            self.begin_upload(server, patient)
            server.stop(how)
            with self.subTest("the assessor ends with the server"):
                wait_until_ended(assessor)
            server.start()
            self.assertEqual([patient.result(each)["state"] for each in sent], ["done", "done"])
            self.assertEqual(server.stop(), 0)
            self.assertEqual(self.uploads(server), [])
            server.start()
        self.assertEqual(len(patient.call("GET", "~/evaluations")["evaluations"]), 4)

    def test_kills_at_random_moments_lose_nothing_that_was_acknowledged(self):
        server, _, patient = self.clinic()
        chance, acknowledged, seen = random.Random(3), [], {}

        def use():
            try:
                for _ in range(2):
                    acknowledged.append(patient.call("POST", "~/videos", self.video))
                for _ in range(100):
                    acknowledged.append(patient.call("POST", "~/questionnaire", answers(1)))
                    for each in patient.call("GET", "~/evaluations")["evaluations"]:
                        if each["state"] == "done":
                            seen[each["id"]] = each
            except (OSError, http.client.HTTPException):
                return

        for _ in range(8):
            user, before = threading.Thread(target=use), len(acknowledged)
            user.start()
            wait_for(lambda before=before: len(acknowledged) > before, 0.001)
            time.sleep(chance.uniform(0, 0.5) ** 2)
            server.stop(signal.SIGKILL)
            user.join()
            server.start()
            self.pass_a_day(server)
        for each in acknowledged:
            self.assertEqual(patient.result(each)["state"], "done")
        for each in seen.values():
            self.assertEqual(patient.result(each) | {"created_at": 0}, each | {"created_at": 0})
        wait_for(lambda: not self.uploads(server))
        self.assertEqual(self.sql(server, "PRAGMA integrity_check"), [("ok",)])

    def test_a_bad_video_fails_alone(self):
        server, _, patient = self.clinic("--upload-mb", 1)
        self.failed(patient.assess(b"some text"), "could not be read: not a video")
        self.failed(patient.assess(self.video[:-200]), "could not be read")
        self.fails(patient.send("POST", "~/videos", b""), 400, "empty")
        self.fails(patient.send("POST", "~/videos", bytes(1000001)), 413, "1 MB")
        self.fails(patient.send("POST", "~/videos", iter([bytes(500001)] * 2)), 413, "1 MB")
        self.fails(patient.send("POST", "~/videos", None, {"Content-Length": str(1 << 40)}), 413)
        self.begin_upload(server, patient).close()
        self.assertEqual(
            patient.result(patient.call("POST", "~/videos", iter([self.video])))["state"], "done"
        )
        wait_for(lambda: not self.uploads(server))
        self.assertEqual(len(patient.call("GET", "~/evaluations")["evaluations"]), 3)

    def test_a_video_whose_assessor_dies_is_tried_again(self):
        server, _, patient = self.clinic()
        for how in (signal.SIGKILL, signal.SIGABRT):
            assessor = self.freeze_assessor(server)
            sent = self.in_assessment(patient)
            os.kill(assessor, how)
            os.kill(assessor, signal.SIGCONT)
            self.assertEqual(patient.result(sent)["state"], "done")
            server.stop()
            server.start()

    def test_a_video_that_keeps_failing_is_kept_and_blocks_no_other(self):
        server, _, patient = self.clinic("--time-limit", 2)
        self.freeze_assessor(server)
        self.sql(
            server,
            "CREATE TRIGGER failed_before AFTER INSERT ON evaluations WHEN new.id = 1"
            " BEGIN UPDATE evaluations SET attempts = 5; END",
        )
        poison = self.in_assessment(patient)
        self.failed(patient.assess(b"no video"), "could not be read")
        result = patient.result(poison)
        self.failed(result, "limit of 2 s")
        self.assertTrue(result["will_retry"])
        self.fails(self.kept_video(patient, poison), 404)
        server.stop()
        self.assertEqual([each.read_bytes() for each in self.uploads(server)], [self.video])
        server.start()
        wait_for(lambda: not self.uploads(server))
        result = patient.result(poison)
        self.assertEqual((result["state"], result["message"]), ("done", None))

    def test_an_assessor_that_is_short_of_something_costs_no_video(self):
        server, _, patient = self.clinic("--threads", 2)
        large = make_video("large.mp4", "-preset", "ultrafast", size="1920x1080", seconds=0.1)
        shortages = [(resource.RLIMIT_DATA, room) for room in (0, 2e6, 20e6)]
        for kind, room in [*shortages, (resource.RLIMIT_NOFILE, 0), (resource.RLIMIT_NPROC, 0)]:
            server.stop()
            server.start("--threads", 2)
            (assessor,) = server.assessors()
            limit = int(memory_of(assessor) + room) if kind == resource.RLIMIT_DATA else 1
            resource.prlimit(assessor, kind, (limit, limit))
            result = patient.assess(Path(large).read_bytes())
            self.assertEqual((result["state"], result["message"]), ("done", None), (kind, room))

    @unittest.skipIf(os.environ["REACH_SANITIZED"], "ASan aborts when it is short of memory")
    def test_a_lack_of_memory_is_no_wrong_password(self):
        server, _, patient = self.clinic()
        pid, body = server.process.pid, {"username": "patient1", "password": PASSWORD}
        before = resource.prlimit(pid, resource.RLIMIT_DATA)
        resource.prlimit(pid, resource.RLIMIT_DATA, (memory_of(pid) + (40 << 20), before[1]))
        for _ in range(9):  # past the limit on wrong passwords
            self.fails(patient.send("POST", "/api/login", body), 503, "try again")
        resource.prlimit(pid, resource.RLIMIT_DATA, before)
        patient.sign_in("patient1")

    def test_videos_wait_for_a_model_that_has_gone(self):
        model = Path(self.model("nothing"))
        server, _, patient = self.clinic("--model", model)
        model.rename("away")
        patient.assess(self.video)
        sent = patient.call("POST", "~/videos", self.video)
        wait_for(lambda: b"videos must wait" in os.pread(server.errors.fileno(), 1000, 0))
        Path("away").rename(model)
        self.assertIn(patient.result(sent)["score"], range(4))

    def test_a_video_is_kept_or_not_as_its_sender_was_told(self):
        server, _, patient = self.clinic("--keep-videos")
        self.freeze_assessor(server)
        sent = self.in_assessment(patient)
        server.stop()
        server.start()
        self.assertTrue(patient.result(sent)["video_kept"])

    def test_an_assessor_that_dies_while_it_waits_costs_no_video(self):
        server, _, patient = self.clinic()
        (assessor,) = server.assessors()
        os.kill(assessor, signal.SIGKILL)
        wait_until_ended(assessor)
        self.assertEqual(patient.assess(self.video)["state"], "done")

    def test_memory_and_the_queue_are_limited(self):
        server, _, patient = self.clinic()
        (assessor,) = server.assessors()
        for limit in resource.prlimit(assessor, resource.RLIMIT_DATA):
            self.assertAlmostEqual(limit - memory_of(assessor), 4000e6, delta=10e6)
        self.freeze_assessor(server)
        for _ in range(20):
            patient.call("POST", "~/videos", b"x")
        self.fails(patient.send("POST", "~/videos", b"x"), 429, "20 videos")

    def check_full_disk(self, server, patient, fill, empty):
        assessor = self.freeze_assessor(server)
        waiting = self.in_assessment(patient)
        half = self.begin_upload(server, patient)
        fill()
        half.send(self.video[1000:])
        self.assertEqual(half.getresponse().status, 507)
        self.fails(patient.send("POST", "~/videos", self.video), 507, "disk is full")
        self.fails(patient.send("POST", "~/questionnaire", answers(1)), 507, "disk is full")
        self.assertIsNone(patient.call("GET", "~/today")["level"])
        os.kill(assessor, signal.SIGCONT)
        wait_until_ended(assessor)
        empty()
        self.assertEqual(patient.result(waiting)["state"], "done")
        self.assertEqual(patient.assess(self.video)["state"], "done")
        self.assertEqual(len(patient.call("GET", "~/evaluations")["evaluations"]), 2)
        wait_for(lambda: not self.uploads(server))

    def test_writes_that_fail_lose_nothing(self):
        server, _, patient = self.clinic()

        def limit(size):
            resource.prlimit(
                server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY)
            )

        self.check_full_disk(
            server, patient, lambda: limit(1000), lambda: limit(resource.RLIM_INFINITY)
        )

    def test_a_disk_that_is_really_full_loses_nothing(self):
        disk = Path("disk").resolve()
        disk.mkdir()
        mount = f'mount -t tmpfs -o size=8m disk {disk} && exec "$@"'
        prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
        if subprocess.run([*prefix, "true"], capture_output=True, check=False).returncode:
            self.skipTest("a small disk needs a mount namespace")
        server, _, patient = self.clinic(data=disk, prefix=prefix)
        server.data = Path(f"/proc/{server.process.pid}/root{disk}")
        filler = server.data / "filler"

        def fill():
            with self.assertRaises(OSError):
                filler.write_bytes(bytes(9 << 20))

        self.check_full_disk(server, patient, fill, filler.unlink)


def memory_of(pid):
    return 1024 * int(re.findall(r"VmData:\s+(\d+)", status_of(pid))[0])


def wait_until_ended(pid):
    wait_for(lambda: re.search(r"^$|\nState:\tZ", status_of(pid)))
