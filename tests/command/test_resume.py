"""`reach batch`, when it or its workers are interrupted."""

import os
import resource
import shutil
import signal
import time
import unittest
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, Popen

from harness import CommandTest, ffmpeg, make_reach
from test_batch import read_rows

ROWS = 8


def overwrite(path, data):
    """Keeps the file's size and time, and its folder's."""
    before = {each: each.stat() for each in (path, path.parent)}
    assert len(data) == before[path].st_size and data != path.read_bytes()
    path.write_bytes(data)
    for each, facts in before.items():
        os.utime(each, ns=(facts.st_atime_ns, facts.st_mtime_ns))


class Resume(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        video = make_reach("reach.mp4")
        cls.reach("seed", "--small", "-o", "model")
        for n in range(ROWS):
            Path(f"{n}.mp4").write_bytes(video)
        Path("all.csv").write_text("video\n" + "".join(f"{n}.mp4\n" for n in range(ROWS)))
        Path("two.csv").write_text("video\n0.mp4\n1.mp4\n")
        cls.reach("batch", "all.csv", "-m", "model", "-o", "plain.csv")

    def setUp(self):
        self.output = Path(f"{self._testMethodName}.csv")
        self.journal = Path(f"{self.output}.progress")

    def arguments(self, manifest):
        return ["batch", manifest, "-m", "model", "-o", str(self.output), "--threads", "1"]

    def resumed(self, manifest, *options, status=0):
        return self.report(*self.arguments(manifest), *options, status=status)["resumed"]

    def finished(self):
        return self.journal.read_text().count("}\n") if self.journal.exists() else 0

    @contextmanager
    def running(self, *options):
        """A batch of all the videos, once it has finished one."""
        command = [os.environ["REACH"], *self.arguments("all.csv"), *options]
        with Popen(command, stdout=DEVNULL, stderr=DEVNULL) as process:
            try:
                while not self.finished():
                    self.assertIsNone(process.poll())
                    time.sleep(0.002)
                yield process
            finally:
                process.kill()

    def worker_of(self, process):
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        self.assertEqual(len(children), 1)
        return int(children[0])

    def leave_journal(self, manifest, *options):
        """Has a batch finish its rows, and then fail to write its table."""
        wide = Path(f"wide-{manifest}")
        wide.write_text(Path(manifest).read_text().replace("\n", f",{'x' * 2000}\n"))

        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        self.assertNotEqual(
            self.launch(*self.arguments(wide), *options, preexec_fn=limit).returncode, 0
        )
        self.assertEqual((self.output.exists(), self.journal.exists()), (False, True))

    def test_a_killed_batch_resumes(self):
        with self.running():
            pass
        self.assertFalse(self.output.exists())
        finished = self.finished()
        with self.journal.open("a") as file:
            file.write('\n{"0.1.0|')
        self.assertGreaterEqual(self.resumed("all.csv"), finished)
        self.assertEqual(self.output.read_text(), Path("plain.csv").read_text())
        self.assertFalse(self.journal.exists())

    def test_a_second_batch_is_kept_off_the_output(self):
        shutil.copy("plain.csv", self.output)
        Path("link.csv").symlink_to(self.output)
        with self.running() as process:
            process.send_signal(signal.SIGSTOP)
            self.refuses(self.arguments("all.csv"), "another batch")
            self.refuses([*self.arguments("all.csv"), "-o", "link.csv"], "another batch")

    def test_labels_that_are_added_during_a_batch_are_not_lost(self):
        with self.running() as process:
            self.output.write_text("video,label\n0.mp4,2\n")
            self.assertEqual(process.wait(), 2)
        self.assertEqual(read_rows(self.output), [{"video": "0.mp4", "label": "2"}])

    def test_a_worker_that_dies_or_hangs_costs_one_row_for_one_run(self):
        for number, words in {
            signal.SIGABRT: "crashed",
            signal.SIGKILL: "was killed",
            signal.SIGSTOP: "no progress for 3 s",
        }.items():
            with self.running("--timeout", "3") as process:
                worker = self.worker_of(process)
                resource.prlimit(worker, resource.RLIMIT_CORE, (0, 0))
                os.kill(worker, number)
                self.assertEqual(process.wait(), 1)
            (row,) = [row for row in read_rows(self.output) if not row["score"]]
            self.assertRegex(row["error"], f"^{row['video']}: .*{words}")
            self.assertEqual(self.resumed("all.csv"), ROWS - 1)
            self.assertEqual(self.output.read_text(), Path("plain.csv").read_text())

    @unittest.skipIf(os.environ.get("REACH_SANITIZED"), "sanitizers need descriptors of their own")
    def test_a_fault_of_the_machine_is_no_rows_result(self):
        with self.running() as process:
            resource.prlimit(self.worker_of(process), resource.RLIMIT_NOFILE, (3, 3))
            self.assertEqual(process.wait(), 3)
        self.assertGreater(self.resumed("all.csv"), 0)
        self.assertEqual(self.output.read_text(), Path("plain.csv").read_text())

    def test_a_bad_row_is_put_right_alone(self):
        Path("typo.csv").write_text("video,label\n0.mp4,1\n1.pm4,2\n")
        self.assertEqual(self.resumed("typo.csv", status=1), 0)
        self.assertEqual(self.resumed("typo.csv", status=1), 1)
        Path("typo.csv").write_text("video,label\n0.mp4,1\n1.mp4,2\n")
        self.assertEqual(self.resumed("typo.csv"), 1)

    def test_a_pipe_fails_its_row(self):
        os.mkfifo("pipe.mp4")
        Path("pipe.csv").write_text("video\npipe.mp4\n0.mp4\n")
        self.assertEqual(self.report(*self.arguments("pipe.csv"), status=1)["scored"], 1)

    def test_a_new_time_on_the_same_contents_changes_nothing(self):
        self.leave_journal("two.csv")
        for path in ("model", "0.mp4"):
            os.utime(path)
        self.assertEqual(self.resumed("two.csv", "--threads", 2), 2)

    def test_another_model_of_the_same_size_and_time(self):
        self.reach("seed", "--small", "--seed", 5, "-o", "other")
        self.leave_journal("two.csv", "-m", "other")
        overwrite(Path("other"), Path("model").read_bytes())
        self.assertEqual(self.resumed("two.csv", "-m", "other"), 0)

    def test_a_video_that_was_written_again(self):
        video = Path(shutil.copy("0.mp4", "again.mp4"))
        Path("again.csv").write_text("video\nagain.mp4\n1.mp4\n")
        self.leave_journal("again.csv")
        overwrite(video, video.read_bytes().replace(b"Lavf", b"LAVF"))
        self.assertEqual(self.resumed("again.csv"), 1)

    def test_pngs_that_were_written_again_and_another_rate(self):
        Path("frames").mkdir()
        ffmpeg("-i", "0.mp4", "-compression_level", 0, "frames/%d.png")
        Path("frames.csv").write_text("video\nframes\n")
        for options, rewrite, resumed in [
            ([], False, 1),
            (["--rate", 25], False, 0),
            ([], True, 0),
        ]:
            self.output.unlink(missing_ok=True)
            self.leave_journal("frames.csv")
            if rewrite:
                overwrite(Path("frames/10.png"), Path("frames/11.png").read_bytes())
            self.assertEqual(self.resumed("frames.csv", *options), resumed)

    def test_the_journal_is_private(self):
        self.leave_journal("two.csv")
        self.assertEqual(self.journal.stat().st_mode & 0o077, 0)

    def test_a_file_in_the_journals_way_is_left_alone(self):
        self.journal.write_text("Notes on progress\n")
        self.refuses(self.arguments("two.csv"), self.journal, "not replaced")
        self.journal.unlink()
        Path("elsewhere").touch()
        self.journal.symlink_to("elsewhere")
        self.refuses(self.arguments("two.csv"), self.journal, "not a plain file")

    @unittest.skipIf(os.geteuid(), "only root can give a file away")
    def test_another_users_journal_is_not_trusted(self):
        self.leave_journal("two.csv")
        os.chown(self.journal, 12345, -1)
        self.refuses(self.arguments("two.csv"), self.journal, "yours")
