"""What the server's suites share."""

import csv
import io
import json
import os
import signal
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path

from driver import Server
from harness import CommandTest, make_reach

# Each must come back as it was typed.
AWKWARD_NAMES = [
    '<img src=x onerror="document.title=1"><b>x</b>',
    "x'); DROP TABLE accounts; --",
    '=HYPERLINK("#A1","x"),+1;@x',
    "환자 \U0001f44d %s%n {patient} \\",
]


def answers(score):
    return {"halfway": score > 0, "grasps": score > 1, "smooth": score > 2}


def probe(path, entries):
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_entries", entries, path]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def pictures(path):
    """The checksum of each frame, turned as a player would turn it."""
    command = ["ffmpeg", "-v", "error", "-i", path, "-an", "-vsync", "0", "-f", "framemd5", "-"]
    lines = subprocess.run(command, capture_output=True, check=True, text=True).stdout.splitlines()
    return [line.split()[-1] for line in lines if not line.startswith("#")]


def midday_zone():
    """A zone where the date will not change during a test."""
    return f"Etc/GMT{datetime.now(timezone.utc).hour - 12:+d}"


class ServerTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.video = make_reach("reach.mp4")

    def serve(self, *options, data=None, prefix=()):
        """Its sanitizers must have nothing to say when it stops."""
        data = data or Path(tempfile.mkdtemp(dir="."), "data")
        server = Server([*prefix, os.environ["REACH"], "serve", "--threads", 1], data, *options)
        self.addCleanup(lambda: self.assertEqual(server.stop(), 0, server.printed))
        return server

    def clinic(self, *options, **settings):
        server = self.serve(*options, **settings)
        clinician = server.first_clinician()
        return server, clinician, clinician.add_patient("Patient 1", midday_zone())

    def model(self, trained_on, *options):
        path = f"model {trained_on}"
        self.reach("seed", "--small", "-o", "seeded")
        Path(path).unlink(missing_ok=True)
        self.reach("convert", "seeded", "-o", path, "--trained-on", trained_on, *options)
        return path

    @staticmethod
    def results(client):
        table = client.send("GET", "~/results.csv").data.decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(table)))

    @staticmethod
    def kept_video(client, evaluation):
        return client.send("GET", f"~/evaluations/{evaluation['id']}/video")

    def fails(self, answer, status, words=""):
        self.assertEqual((answer.status, list(answer.json)), (status, ["error"]), answer.data)
        self.assertIn(words, answer.json["error"])

    @staticmethod
    def sql(server, statement, *values):
        with closing(sqlite3.connect(server.data / "reach.db", timeout=60)) as db, db:
            return db.execute(statement, values).fetchall()

    def pass_a_day(self, server):
        """For the limit on a day's evaluations."""
        self.sql(server, "UPDATE evaluations SET created_at = created_at - 86400")

    @staticmethod
    def dump(server):
        with closing(sqlite3.connect(server.data / "reach.db", timeout=60)) as db:
            return list(db.iterdump())

    @staticmethod
    def uploads(server):
        return sorted((server.data / "uploads").iterdir())

    @staticmethod
    def freeze_assessor(server):
        """Of a server that has just started. The next video stays in assessment."""
        (assessor,) = server.assessors()
        os.kill(assessor, signal.SIGSTOP)
        return assessor
