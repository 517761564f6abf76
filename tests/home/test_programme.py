"""Days, reminders and a patient's own data, through the API."""

import sqlite3
from contextlib import closing
from datetime import date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from clinic import ServerTest, answers, midday_zone
from driver import PASSWORD, Client, wait_for


class Days(ServerTest):
    def test_today_is_the_patients_own(self):
        _, clinician, patient = self.clinic()
        dates = set()
        for zone in ("Pacific/Kiritimati", "Pacific/Pago_Pago", "Asia/Kathmandu"):
            patient.call("PATCH", "~", {"time_zone": zone})
            before = datetime.now(ZoneInfo(zone)).date().isoformat()
            today = clinician.call("GET", f"{patient.home}/today")["date"]
            self.assertIn(today, (before, datetime.now(ZoneInfo(zone)).date().isoformat()))
            dates.add(today)
        self.assertGreater(len(dates), 1)
        for zone in ("Mars/Olympus", "Asia", "../../../etc/passwd", ""):
            self.fails(patient.send("PATCH", "~", {"time_zone": zone}), 400, "time zone")

    def test_todays_exercises_are_the_plans_and_are_ticked_off(self):
        server, clinician, patient = self.clinic()
        self.sql(server, "UPDATE patients SET started_on = date(started_on, '-40 days')")
        patient.call("POST", "~/questionnaire", answers(2))
        today = patient.call("GET", "~/today")
        planned = self.report("plan", "--score", 2, "--from", 41)["days"][0]["exercises"]
        self.assertEqual(today["exercises"], [each | {"done": False} for each in planned])
        first, second, third = (f"~/days/{today['date']}/{each['id']}" for each in planned[:3])
        for path in (first, first, second, third):
            patient.call("PUT", path)
        done = [each["done"] for each in patient.call("DELETE", second)["exercises"]]
        self.assertEqual(done, [True, False, True, False, False])
        yesterday = date.fromisoformat(today["date"]) - timedelta(1)
        self.fails(patient.send("PUT", f"~/days/{yesterday}/{planned[0]['id']}"), 409, "new day")
        self.fails(patient.send("PUT", f"~/days/{today['date']}/juggling"), 409, "today's")

        month = patient.call("GET", f"~/months/{today['date'][:7]}")
        self.assertEqual([day["date"] for day in month["days"]], [today["date"]])
        self.assertCountEqual(month["days"][0]["done"], [planned[0]["id"], planned[2]["id"]])
        self.assertEqual(len(month["evaluations"]), 1)
        self.assertEqual(patient.call("GET", "~/months/2020-02"), {"days": [], "evaluations": []})
        self.fails(patient.send("GET", "~/months/2020-13"), 400)
        (seen,) = clinician.call("GET", "/api/patients")["patients"]
        self.assertEqual(
            (seen["level"], seen["active_days"], seen["last_exercised"]), (2, 1, today["date"])
        )

    def test_reminders_start_on_one_of_their_days_and_ring(self):
        _, _, patient = self.clinic()
        self.fails(patient.send("GET", "~/reminders.ics"), 409)
        today = date.fromisoformat(patient.call("GET", "~")["today"])
        for weekday, code in enumerate(["MO", "TU", "WE", "TH", "FR", "SA", "SU"]):
            patient.call("PUT", "~/reminders", {"times": ["00:05", "18:30"], "weekdays": [code]})
            lines = patient.send("GET", "~/reminders.ics").data.decode().split("\r\n")
            start = today + timedelta((weekday - today.weekday()) % 7)
            starts = [line for line in lines if line.startswith("DTSTART")]
            self.assertEqual(
                starts, [f"DTSTART:{start:%Y%m%d}T{at}" for at in ("000500", "183000")]
            )
            self.assertEqual(lines.count(f"RRULE:FREQ=WEEKLY;BYDAY={code}"), 2)
            self.assertEqual(lines.count("BEGIN:VALARM"), 2)
            self.assertLessEqual(max(map(len, lines)), 75)
        for times in (["24:00"], ["9:00"], ["09:00\r\nX:"], ["09:00", "09:00"], "09:00"):
            self.fails(
                patient.send("PUT", "~/reminders", {"times": times, "weekdays": ["MO"]}), 400
            )
        self.assertIsNone(
            patient.call("PUT", "~/reminders", {"times": [], "weekdays": ["MO"]})["reminders"]
        )


class Data(ServerTest):
    def test_information_changes_only_where_it_is_given(self):
        _, clinician, patient = self.clinic()
        patient.call("PATCH", "~", {"onset_date": "2024-02-29", "affected_side": "left"})
        now = patient.call("PATCH", "~", {"affected_side": None})
        self.assertEqual(
            (now["onset_date"], now["affected_side"], now["name"]),
            ("2024-02-29", None, "Patient 1"),
        )
        for wrong in ("2023-02-29", "01/02/2024", "2024-1-2", "0024-01-02", "2999-01-01"):
            self.fails(patient.send("PATCH", "~", {"onset_date": wrong}), 400, "date of the stroke")
        again = {"name": "x", "username": "PATIENT1", "time_zone": "UTC"}
        self.fails(clinician.send("POST", "/api/patients", again), 409, "taken")

    def test_a_video_is_deleted_unless_the_clinic_keeps_it(self):
        server, _, patient = self.clinic()
        result = patient.assess(self.video)
        self.fails(patient.send("GET", f"~/evaluations/{result['id']}/video"), 404)
        server.stop()
        self.assertEqual(self.uploads(server), [])
        server.start("--keep-videos")
        path = f"~/evaluations/{patient.assess(self.video)['id']}/video"
        server.stop()
        server.start()
        video = patient.send("GET", path).data
        self.assertIn(video, [each.read_bytes() for each in self.uploads(server)])
        size = len(video)
        cases = {
            "": (0, size),
            "0-1": (0, 2),
            "5-": (5, size),
            f"5-{size * 2}": (5, size),
            "9-2": (0, size),
        }
        for asked, (first, end) in cases.items():
            answer = patient.send("GET", path, None, {"Range": f"bytes={asked}"})
            self.assertEqual(answer.data, video[first:end])
            span = f"bytes {first}-{end - 1}/{size}" if end - first < size else None
            self.assertEqual(
                (answer.status, answer.headers["Content-Range"]), (206 if span else 200, span)
            )

    def test_a_clinics_content_is_served(self):
        Path("content").mkdir()
        Path("content/Writing.PNG").write_bytes(b"picture")
        Path("content/exercises.csv").write_text("id,instructions\nwriting,Ours.\n")
        _, _, patient = self.clinic("--content", "content")
        found = {each["id"]: each for each in patient.call("GET", "/api/exercises")["exercises"]}
        self.assertEqual((len(found), found["writing"]["instructions"]), (57, "Ours."))
        picture = patient.send("GET", found["writing"]["picture"])
        self.assertEqual((picture.data, picture.headers["Content-Type"]), (b"picture", "image/png"))
        self.fails(patient.send("GET", "/api/exercises/writing/video"), 404)

    def test_a_patient_deleted_while_another_program_reads_leaves_no_trace(self):
        server, clinician, patient = self.clinic()
        with closing(sqlite3.connect(server.data / "reach.db")) as reader:
            reader.execute("BEGIN").execute("SELECT * FROM accounts").fetchall()
            clinician.call("DELETE", patient.home, {"password": PASSWORD})
        files = list(server.data.glob("reach.db*"))
        wait_for(lambda: not any(b"Patient 1" in path.read_bytes() for path in files))

    def test_deleting_leaves_no_trace_and_spares_the_others(self):
        server, clinician, other = self.clinic("--keep-videos")
        other.assess(self.video)
        before, kept = other.call("GET", "~/export.json"), self.uploads(server)
        patient = clinician.add_patient("Patient 2", midday_zone())
        caregiver = clinician.invite(f"{patient.home}/caregivers", "Caregiver 2")
        patient.call("PATCH", "~", {"onset_date": "2011-11-11"})
        patient.assess(self.video)
        patient.call("POST", "~/videos", self.video)

        def traces():
            stored = b"".join(path.read_bytes() for path in server.data.glob("reach.db*"))
            return [word for word in (b"Patient 2", b"caregiver2", b"2011-11-11") if word in stored]

        self.fails(patient.send("DELETE", "~", {"password": "a wrong guess"}), 403)
        self.assertEqual(len(traces()), 3)
        patient.call("DELETE", "~", {"password": PASSWORD})
        self.assertEqual(traces(), [])
        wait_for(lambda: self.uploads(server) == kept)
        for client in (patient, caregiver):
            self.fails(client.send("GET", "/api/login"), 401)
        self.assertEqual(other.call("GET", "~/export.json"), before)
        self.assertNotEqual(clinician.add_patient("Patient 2").home, patient.home)
        self.assertEqual(
            Client(server).sign_in("patient2").call("GET", "~/evaluations")["evaluations"], []
        )
