"""Data folders that release 0.1 wrote.

release-1/ has a dump of such a database, its uploads, and each patient's export.json as that
release gave it. Never change them. Patient 1 answered the questions, and then sent a video with a
place in its tags, which "random weights" scored. Patient 2 answered them, and then sent one to the
model of "Ward 3". Patient 3 answered above their clinician's level, and sent a file that is no
video, and a video that was still waiting when the server was killed.
"""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from clinic import ServerTest, answers, pictures
from driver import Client, wait_for

RELEASED = Path(__file__).with_name("release-1")


def load_dump(dump, folder):
    with closing(sqlite3.connect(folder / "reach.db")) as db:
        db.executescript(dump.read_text() + "PRAGMA journal_mode = WAL")


def released_folder():
    folder = Path(tempfile.mkdtemp(dir="."))
    shutil.copytree(RELEASED / "uploads", folder / "uploads")
    load_dump(RELEASED / "reach.sql", folder)
    return folder


def released_export(number):
    return json.loads((RELEASED / f"patient{number}.json").read_text())


def without(record, *keys):
    return {key: value for key, value in record.items() if key not in keys}


class Upgrade(ServerTest):
    def holds(self, now, before):
        self.assertEqual({key: now[key] for key in before}, before)

    def test_a_folder_with_kept_videos_opens_whole(self):
        self.reach("backup", "--data", released_folder(), "-o", "backup")
        self.reach("restore", "backup", "--data", "restored")
        for folder in (released_folder(), Path("restored")):
            server = self.serve("--keep-videos", data=folder)
            names = dict(self.sql(server, "SELECT id, video FROM evaluations"))
            for number in (1, 2, 3):
                self.check_patient(Client(server).sign_in(f"patient{number}"), number, names)
            wait_for(
                lambda s=server: self.sql(s, "SELECT max(due_at) FROM evaluations") == [(None,)]
            )
            server.stop()
            self.assertCountEqual(
                [f.name for f in self.uploads(server)], filter(None, names.values())
            )
            self.assertFalse([f for f in self.uploads(server) if b"+48.8577" in f.read_bytes()])

    def check_patient(self, patient, number, names):
        before = released_export(number)
        now = patient.call("GET", "~/export.json")
        level_keys = [key for key in before["patient"] if key.startswith("level")]
        self.holds(now["patient"], without(before["patient"], "today", *level_keys))
        self.assertEqual(now["ticks"], before["ticks"])
        for ours, theirs in zip(now["evaluations"], before["evaluations"], strict=True):
            if theirs["state"] == "assessing":
                self.assertEqual(patient.result(ours)["state"], "done")
            elif theirs["state"] == "failed":
                self.holds(ours, without(theirs, "video_kept"))
                continue
            else:
                self.holds(ours, without(theirs, "sets_level"))
            if ours["source"] == "video":
                Path("copy").write_bytes(self.kept_video(patient, ours).data)
                self.assertNotIn(b"+48.8577", Path("copy").read_bytes())
                self.assertEqual(
                    pictures("copy"), pictures(RELEASED / "uploads" / names[ours["id"]])
                )

    def test_scores_count_again_once_their_model_is_marked(self):
        server = self.serve(data=released_folder())
        clinician = Client(server).sign_in("clinician1")

        def levels():
            listed = clinician.call("GET", "/api/patients")["patients"]
            return [(each["level"], each["level_source"]) for each in listed]

        def video_of(number):
            return clinician.call("GET", f"/api/patients/{number}/evaluations")["evaluations"][1]

        self.assertIn("2 earlier score(s) no longer count", server.greeting)
        self.holds(video_of(1), {"sets_level": False, "provenance": "unknown"})
        # Patient 2's older answers are higher than the video was, so they do not come back.
        unmarked = [(0, "questionnaire"), (None, None), (0, "clinician")]
        self.assertEqual(levels(), unmarked)
        marked = ["--model", self.model("Ward 3", "--provenance", "clinical")]
        for options in (["--model", self.model("random weights")], [*marked, "--demo"]):
            server.stop()
            server.start(*options)
            self.assertEqual(levels(), unmarked)
        for options in (marked, []):
            server.stop()
            server.start(*options)
            self.assertIn("1 earlier score(s)", server.greeting)
            ward = released_export(2)["patient"]["level"], "video"
            self.assertEqual(levels(), [unmarked[0], ward, unmarked[2]])
            self.holds(video_of(2), {"sets_level": True, "provenance": "clinical", "caution": None})

    def test_a_database_with_a_caregiver_and_a_held_level_opens_whole(self):
        Path("first").mkdir()
        load_dump(Path(__file__).with_name("version-1.sql"), Path("first"))
        server = self.serve(data=Path("first"))
        self.assertEqual(Client(server).sign_in("caregiver1").account["patient"], 1)
        all_data = Client(server).sign_in("patient1").call("GET", "~/export.json")
        patient, evaluations = all_data["patient"], all_data["evaluations"]
        facts = {"name": "Patient 1", "onset_date": "2024-02-29", "affected_side": "left"}
        facts |= {"level": 1, "level_held": True, "time_zone": "Asia/Seoul"}
        facts |= {"reminders": {"times": ["09:30"], "weekdays": ["MO", "TH"]}}
        self.assertEqual({key: patient[key] for key in facts}, facts)
        self.assertEqual([e["score"] for e in evaluations], [2, None, 1])
        self.assertEqual(evaluations[0]["answers"], answers(2))
        self.assertEqual(evaluations[1]["motion"]["speed_peaks"], 1)
        self.assertEqual(
            [tick["exercise"] for tick in all_data["ticks"]], ["arm-stretch-to-the-front"]
        )
