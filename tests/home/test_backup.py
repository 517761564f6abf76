"""Backing up and restoring, and what the server makes of a folder that was put together by hand."""

import hashlib
import os
import resource
import shutil
import signal
import sqlite3
import stat
import subprocess
import tempfile
import threading
from contextlib import closing
from pathlib import Path

from clinic import ServerTest, answers
from driver import PASSWORD, Client, wait_for

SERVE = ["serve", "--port", 0, "--data"]


def contents(folder):
    """Without SQLite's index to its log, which any reader rebuilds."""
    files = [each for each in Path(folder).rglob("*") if each.is_file()]
    return {str(f.relative_to(folder)): f.read_bytes() for f in files if f.suffix != ".db-shm"}


class BackupTest(ServerTest):
    def setUp(self):
        self.here = Path(tempfile.mkdtemp(dir="."))
        self.server, self.clinician, self.patient = self.clinic("--keep-videos")
        self.data, self.backup = self.server.data, self.here / "backup"
        self.first = self.patient.assess(self.video)


class ByHand(BackupTest):
    def copy_database(self, how):
        copy = self.here / how
        with closing(sqlite3.connect(self.data / "reach.db")) as db:
            if how == "vacuum":
                db.execute("VACUUM INTO ?", [str(copy)])
            else:
                with closing(sqlite3.connect(copy)) as target:
                    db.backup(target)
        return copy

    def test_an_older_database_costs_no_video(self):
        older = self.copy_database("backup")
        self.patient.assess(self.video)
        self.server.stop()
        videos = self.uploads(self.server)
        shutil.copy(older, self.data / "reach.db")
        self.server.start()
        self.assertEqual((self.uploads(self.server), len(videos)), (videos, 2))
        self.assertIn("1 video(s) that the database does not know", self.server.greeting)

    def test_no_new_database_is_made_beside_videos(self):
        self.server.stop()
        path = self.data / "reach.db"
        path.unlink()
        for make in (lambda: None, path.touch, lambda: self.sql(self.server, "VACUUM")):
            make()
            before = contents(self.data)
            self.refuses([*SERVE, self.data], "reach.db", "missing or empty", "restore")
            self.assertEqual(contents(self.data), before)

    def test_a_log_is_not_applied_to_another_copy(self):
        self.server.stop()
        copies = [shutil.copy(self.data / "reach.db", self.here / "stopped")]
        self.server.start()
        self.patient.call("POST", "~/questionnaire", answers(1))
        copies += [self.copy_database("backup"), self.copy_database("vacuum")]
        self.patient.call("POST", "~/questionnaire", answers(2))
        self.server.stop(signal.SIGKILL)
        own = shutil.copy(self.data / "reach.db", self.here / "own")
        empty = self.here / "empty"
        empty.touch()
        for copy in [*copies, empty]:
            shutil.copy(copy, self.data / "reach.db")
            before = contents(self.data)
            cause = "missing or empty" if copy == empty else "-wal"
            self.refuses([*SERVE, self.data], "reach.db", cause)
            self.refuses(["backup", "--data", self.data, "-o", self.backup], cause)
            self.assertEqual(contents(self.data), before)
        shutil.copy(own, self.data / "reach.db")
        self.server.start()
        self.assertEqual(self.patient.call("GET", "~")["level"], 2)

    def test_a_crash_is_no_mismatch_whatever_other_programs_did(self):
        for statement in ("PRAGMA wal_checkpoint(TRUNCATE)", "CREATE INDEX own ON ticks (date)"):
            self.sql(self.server, statement)
            self.patient.call("POST", "~/questionnaire", answers(1))
            self.server.stop(signal.SIGKILL)
            self.server.start()
        for _ in range(190):  # enough for a checkpoint of the server's own
            self.patient.call("POST", "~/questionnaire", answers(2))
        self.assertLess((self.data / "reach.db-wal").stat().st_size, 1020 * 4120)
        self.server.stop(signal.SIGKILL)
        self.server.start()
        self.assertEqual(len(self.patient.call("GET", "~/evaluations")["evaluations"]), 193)

    def test_a_database_that_cannot_be_reached_is_not_called_missing(self):
        self.server.stop()
        path = self.data / "reach.db"
        path.unlink()
        path.symlink_to("reach.db")  # since permissions do not stop root
        self.refuses([*SERVE, self.data], path, "symbolic links")
        self.refuses(["backup", "--data", self.data, "-o", self.backup], path, "symbolic links")

    def test_a_damaged_database_is_refused(self):
        self.server.stop()
        path = self.data / "reach.db"
        whole = path.read_bytes()
        for damaged in (whole[:-4096], whole.replace(b"patient1", b"patient2", 1)):
            path.write_bytes(damaged)
            self.refuses([*SERVE, self.data], "reach.db", "damaged")
            self.refuses(["backup", "--data", self.data, "-o", self.backup], "damaged")
            self.assertEqual(path.read_bytes(), damaged)


class Commands(BackupTest):
    def back_up(self, target=None):
        return self.report("backup", "--data", self.data, "-o", target or self.backup)

    def test_all_comes_back_private_with_its_videos(self):
        video = self.kept_video(self.patient, self.first).data
        self.server.stop()
        self.server.start("--keep-videos")
        self.freeze_assessor(self.server)
        waiting = self.patient.call("POST", "~/videos", self.video)
        self.assertEqual(self.back_up()["videos"], 2)
        subprocess.run(["sha256sum", "--quiet", "-c", "SHA256SUMS"], cwd=self.backup, check=True)
        saved = contents(self.backup)
        new, empty = self.here / "new", self.here / "empty"
        empty.mkdir(0o700)
        for target in (new, empty):
            self.assertIn("2 video(s)", self.reach("restore", self.backup, "--data", f"{target}/"))
            self.assertEqual(sorted(os.listdir(target)), ["reach.db", "uploads"])
        for path in self.here.rglob("*"):
            self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o700 if path.is_dir() else 0o600)
        self.assertEqual((contents(self.backup), contents(new)), (saved, contents(empty)))
        restored = self.serve(data=new)
        patient = Client(restored).sign_in("patient1")
        self.assertEqual(patient.result(self.first), self.first)
        self.assertEqual(self.kept_video(patient, self.first).data, video)
        self.assertEqual(patient.result(waiting)["state"], "done")

    def test_nothing_is_replaced(self):
        self.back_up()
        file = self.here / "file"
        file.write_text("text")
        self.server.stop()
        before = contents(self.here), contents(self.data)
        for target in (file, self.backup, self.data):
            self.refuses(["backup", "--data", self.data, "-o", target], target, "not replaced")
            self.refuses(["restore", self.backup, "--data", target], target, "not replaced")
        self.refuses(["backup", "--data", "absent", "-o", "new"], "absent/reach.db", "missing")
        self.refuses(["restore", self.data, "--data", "new"], "SHA256SUMS", "reach backup")
        self.assertEqual((contents(self.here), contents(self.data)), before)

    def test_a_backup_is_not_served(self):
        self.back_up()
        before = contents(self.backup)
        self.refuses([*SERVE, self.backup], self.backup, "reach restore", timeout=60)
        self.assertEqual(contents(self.backup), before)

    def test_no_login_or_link_comes_back(self):
        link = self.clinician.call("POST", f"/api/accounts/{self.patient.account['id']}/link")
        self.back_up()
        self.reach("restore", self.backup, "--data", self.here / "new")
        self.patient.server = self.serve(data=self.here / "new")
        self.fails(self.patient.send("GET", "~"), 401)
        self.fails(self.patient.send("POST", "/api/link", {"token": link["token"]}), 404)

    def test_a_damaged_backup_is_refused(self):
        self.back_up()
        (video,) = (self.backup / "uploads").iterdir()
        database, sums = self.backup / "reach.db", self.backup / "SHA256SUMS"
        lines = sums.read_bytes().splitlines(keepends=True)
        cut = database.read_bytes()[:-4096]
        vouching = lines[0] + hashlib.sha256(cut).hexdigest().encode() + b"  reach.db\n"
        cases = [
            ({video: video.read_bytes()[:-1]}, video.name, "checksum"),
            ({video: None}, video.name, "No such"),
            ({database: cut}, "reach.db", "checksum"),
            ({database: cut, sums: vouching}, "backup/reach.db", "damaged"),
            ({sums: lines[0]}, "cut short"),
            ({sums: lines[1]}, "leaves out a video"),
            ({sums: lines[1].replace(b"reach.db", b"../reach.db") + lines[1]}, "names no file"),
        ]
        for changes, *words in cases:
            whole = {path: path.read_bytes() for path in changes}
            for path, data in changes.items():
                path.write_bytes(data) if data else path.unlink()
            self.refuses(["restore", self.backup, "--data", self.here / "new"], *words)
            for path, data in whole.items():
                path.write_bytes(data)

    def test_a_video_that_was_lost_before_is_reported(self):
        self.server.stop()
        self.assertNotIn("lacks", self.server.greeting)
        self.uploads(self.server)[0].unlink()
        self.server.start()
        self.assertIn("lacks 1 video(s)", self.server.greeting)
        self.assertEqual(self.back_up()["missing_videos"], 1)
        self.assertIn("1 more had been lost", self.reach("restore", self.backup, "--data", "lost"))

    def test_a_full_disk_or_an_interrupt_leaves_nothing(self):
        command = ["backup", "--data", self.data, "-o", self.backup]
        for size in (1000, 60000):
            done = self.launch(
                *command,
                preexec_fn=lambda size=size: resource.setrlimit(resource.RLIMIT_FSIZE, (size,) * 2),
            )
            self.assertIn(str(self.backup), done.stderr)
            self.assertEqual((done.returncode > 0, os.listdir(self.here)), (True, []))
        os.truncate(self.uploads(self.server)[0], 1 << 30)
        with subprocess.Popen([os.environ["REACH"], *map(str, command)]) as process:
            wait_for(lambda: list(self.here.glob(".*/uploads/*")), 0.001)
            process.terminate()
        self.assertEqual((process.returncode, os.listdir(self.here)), (-signal.SIGTERM, []))

    def test_backups_of_a_busy_server_are_whole(self):
        def work():
            for i in range(2):
                patient = self.clinician.add_patient(f"Visitor {i}")
                for _ in range(2):
                    patient.call("POST", "~/videos", self.video)
                patient.assess(self.video)
                self.clinician.call("DELETE", patient.home, {"password": PASSWORD})

        worker = threading.Thread(target=work)
        worker.start()
        self.addCleanup(worker.join)
        while worker.is_alive():
            self.assertEqual(self.back_up()["missing_videos"], 0)
            with closing(sqlite3.connect(self.backup / "reach.db")) as db:
                rows = db.execute("SELECT video, video_type FROM evaluations").fetchall()
            videos = contents(self.backup / "uploads")
            self.assertCountEqual(videos, dict(rows))
            self.assertFalse(
                [name for name, copied in rows if copied and videos[name] == self.video]
            )
            shutil.rmtree(self.backup)
