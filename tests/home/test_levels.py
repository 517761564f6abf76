"""What sets a patient's level, what limits it, and what a sharp fall sets off."""

import itertools
import os
import random
import signal

from clinic import ServerTest, answers
from driver import Client
from harness import make_reach


class Levels(ServerTest):
    def test_answers_that_disagree_are_asked_again(self):
        _, _, patient = self.clinic()
        for said in itertools.product([False, True], repeat=3):
            body = dict(zip(["halfway", "grasps", "smooth"], said, strict=True))
            answer = patient.send("POST", "~/questionnaire", body)
            if body == answers(sum(said)):
                self.assertEqual(answer.json["score"], sum(said))
            else:
                self.fails(answer, 400, "answer them again")
        self.assertEqual(len(patient.call("GET", "~/evaluations")["evaluations"]), 4)
        self.fails(patient.send("POST", "~/questionnaire", {"halfway": True}), 400, "grasps")

    def test_answers_cannot_raise_the_level_above_the_clinicians(self):
        _, clinician, patient = self.clinic()
        clinician.call("POST", f"{patient.home}/level", {"score": 0})
        result = patient.call("POST", "~/questionnaire", answers(3))
        today, summary = patient.call("GET", "~/today"), patient.call("GET", "~")
        self.assertEqual({each["level"] for each in today["exercises"]}, {1})
        self.assertEqual((result["score"], result["level"], today["level"]), (3, 0, 0))
        self.assertEqual((summary["level_source"], summary["level_limit"]), ("clinician", 0))
        self.assertEqual([row["level"] for row in self.results(patient)], ["0", "0"])
        both = {"score": 0, "hold": True, "allow_higher": True}
        self.fails(clinician.send("POST", f"{patient.home}/level", both), 400, "held")

    def test_the_newest_score_is_the_level_within_what_the_clinician_allows(self):
        _, clinician, patient = self.clinic()
        chance, low, high, levels = random.Random(2), 0, 3, []
        for _ in range(60):
            score = chance.randrange(4)
            if chance.random() < 0.3:
                flag = chance.choice([{}, {"hold": False}, {"hold": True}, {"allow_higher": True}])
                low, high = score if flag.get("hold") else 0, 3 if "allow_higher" in flag else score
                clinician.call("POST", f"{patient.home}/level", {"score": score, **flag})
            else:
                patient.call("POST", "~/questionnaire", answers(score))
            levels.append(min(max(score, low), high))
            self.assertEqual(patient.call("GET", "~/today")["level"], levels[-1])
        history = patient.call("GET", "~/evaluations")["evaluations"]
        self.assertEqual([each["level"] for each in history], levels)

    def test_a_days_checks_are_limited(self):
        server, clinician, patient = self.clinic()
        for _ in range(200):
            patient.call("POST", "~/questionnaire", answers(1))
        self.fails(patient.send("POST", "~/questionnaire", answers(2)), 429, "200 arm checks")
        self.fails(patient.send("POST", "~/videos", self.video), 429, "200 arm checks")
        self.assertEqual((patient.call("GET", "~")["level"], self.uploads(server)), (1, []))
        clinician.call("POST", f"{patient.home}/level", {"score": 0})
        self.pass_a_day(server)
        self.assertEqual(patient.call("POST", "~/questionnaire", answers(2))["score"], 2)

    def test_a_slow_video_does_not_undo_a_later_level(self):
        server, clinician, patient = self.clinic("--model", self.model("nothing"), "--demo")
        assessor = self.freeze_assessor(server)
        video = patient.call("POST", "~/videos", self.video)
        clinician.call("POST", f"{patient.home}/level", {"score": 0})
        os.kill(assessor, signal.SIGCONT)
        self.assertTrue(patient.result(video)["sets_level"])
        self.assertEqual(patient.call("GET", "~")["level_source"], "clinician")


class Falls(ServerTest):
    def test_a_fall_gives_advice_and_a_flag_that_only_a_clinician_clears(self):
        _, clinician, other = self.clinic()
        patient = clinician.add_patient("Patient 2")
        self.assertIsNone(patient.call("POST", "~/questionnaire", answers(3))["advice"])
        fall = patient.call("POST", "~/questionnaire", answers(0))
        self.assertRegex(fall["advice"], "new stroke.*emergency")
        patient.call("POST", "~/questionnaire", answers(3))
        alert = {"evaluation": fall["id"], "date": fall["date"], "from": 3, "to": 0}
        alert["advice"] = fall["advice"]
        self.assertEqual(patient.call("GET", "~/today")["alert"], alert)
        listed = clinician.call("GET", "/api/patients")["patients"]
        self.assertEqual([each["alert"] for each in listed], [alert, None])

        newer = patient.call("POST", "~/questionnaire", answers(1))
        self.fails(clinician.send("DELETE", f"{other.home}/alerts/{fall['id']}"), 404)
        clinician.call("DELETE", f"{patient.home}/alerts/{fall['id']}")
        self.assertEqual(patient.call("GET", "~")["alert"]["evaluation"], newer["id"])
        clinician.call("POST", f"{patient.home}/level", {"score": 1})
        self.assertIsNone(patient.call("GET", "~")["alert"])

    def test_a_fall_is_noticed_though_the_score_before_it_comes_late(self):
        server, clinician, patient = self.clinic("--model", self.model("nothing"), "--demo")
        self.sql(  # whatever the seeded model says
            server,
            "CREATE TRIGGER best AFTER UPDATE OF motion ON evaluations"
            " BEGIN UPDATE evaluations SET score = 3 WHERE id = new.id; END",
        )
        seen = clinician.add_patient("Patient 2")
        assessor = self.freeze_assessor(server)
        videos = {each: each.call("POST", "~/videos", self.video) for each in (patient, seen)}
        for each in videos:
            each.call("POST", "~/questionnaire", answers(0))
        clinician.call("POST", f"{seen.home}/level", {"score": 0})
        os.kill(assessor, signal.SIGCONT)
        for each, video in videos.items():
            each.result(video)
        alert = patient.call("GET", "~")["alert"]
        self.assertEqual(alert and (alert["from"], alert["to"]), (3, 0))
        self.assertIsNone(seen.call("GET", "~")["alert"])

    def test_which_falls_are_sharp(self):
        server, clinician, _ = self.clinic()
        cases = [  # what came before, the new score, and what that has fallen from
            ([3], 2, None),
            ([2], 0, 2),
            ([3, 2], 1, 3),
            ([3, "a month", 2], 1, None),
            ([3, "a month"], 1, 3),
            ([{"score": 3, "hold": True}], 0, 3),
            ([{"score": 0}, 3], 0, 3),
            ([3, {"score": 1}], 1, None),
            ([3, 0, "dismissed"], 0, None),
        ]
        for number, (history, score, fell_from) in enumerate(cases):
            fields = {"name": "x", "username": f"{number}", "time_zone": "UTC"}
            home = f"/api/patients/{clinician.call('POST', '/api/patients', fields)['patient']}"
            for event in history:
                if event == "a month":
                    self.sql(server, "UPDATE evaluations SET created_at = created_at - 30 * 86400")
                elif event == "dismissed":
                    alert = clinician.call("GET", home)["alert"]
                    clinician.call("DELETE", f"{home}/alerts/{alert['evaluation']}")
                elif isinstance(event, dict):
                    clinician.call("POST", f"{home}/level", event)
                else:
                    clinician.call("POST", f"{home}/questionnaire", answers(event))
            result = clinician.call("POST", f"{home}/questionnaire", answers(score))
            self.assertEqual(result["fell_from"], fell_from, history)


class Models(ServerTest):
    def test_a_model_that_never_saw_patients_sets_no_level(self):
        server, _, patient = self.clinic()
        result = patient.assess(self.video)
        self.assertEqual((result["score"], result["motion"]["speed_peaks"]), (None, 1))
        self.assertEqual((result["provenance"], result["caution"]), (None, None))
        self.assertIn("without a model", result["withheld"])
        cases = {"nothing": "untrained", "random weights": "unknown", "Ward 3": "simulation"}
        for trained_on, provenance in cases.items():
            server.stop()
            server.start("--model", self.model(trained_on, "--provenance", provenance))
            self.assertIn(f"never set a level. Its provenance is {provenance}", server.greeting)
            result = patient.assess(self.video)
            self.assertIn(result["score"], range(4))
            self.assertEqual((result["sets_level"], result["trained_on"]), (False, trained_on))
            self.assertEqual((result["provenance"], result["withheld"]), (provenance, None))
            self.assertIn("weights", result["caution"])
            self.assertEqual(self.results(patient)[-1]["provenance"], provenance)
            self.assertEqual(patient.call("GET", "~/today")["exercises"], [])

    def test_a_clinical_model_sets_the_level_that_the_command_gives(self):
        model = self.model("Ward 3; 4 of unknown side", "--provenance", "clinical")
        _, _, patient = self.clinic("--model", model)
        result = patient.assess(self.video)
        direct = self.report("assess", "reach.mp4", "--model", model, "--threads", 1)
        self.assertEqual((result["score"], result["sets_level"]), (direct["score"], True))
        for key in ("duration_s", "speed_peaks", "sparc"):
            self.assertAlmostEqual(result["motion"][key], direct["motion"][key], places=6)
        now = patient.call("GET", "~")
        self.assertEqual((now["level"], now["level_provenance"]), (direct["score"], "clinical"))
        still = patient.assess(make_reach("still.mp4", distance=0))
        self.assertEqual((still["motion"]["status"], still["score"]), ("still", None))
        self.assertIn("nothing moves", still["withheld"])
        self.assertEqual(self.results(patient)[-1]["withheld"], still["withheld"])

    def test_a_video_is_limited_and_raises_an_alert_as_answers_do(self):
        _, clinician, patient = self.clinic("--model", self.model("x", "--provenance", "clinical"))
        score = patient.assess(self.video)["score"]
        set_by_clinician = 0 if score > 1 else 3
        clinician.call("POST", f"{patient.home}/level", {"score": set_by_clinician})
        result = patient.assess(self.video)
        expected = (0, None) if score > 1 else (score, 3)
        self.assertEqual((result["level"], result["fell_from"]), expected)

    def test_a_demo_says_so_and_its_levels_end_with_it(self):
        server, _, patient = self.clinic("--model", self.model("nothing"), "--demo")
        self.assertIn(b"Demo.", Client(server).send("GET", "/").data)
        patient.call("POST", "~/questionnaire", answers(1))
        self.assertTrue(patient.assess(self.video)["demo"])
        self.assertEqual(patient.call("GET", "~")["level_source"], "video")
        server.stop()
        server.start()
        self.assertNotIn(b"Demo.", Client(server).send("GET", "/").data)
        self.assertEqual(patient.call("GET", "~")["level_source"], "questionnaire")
