import csv
import tempfile
from collections import Counter
from pathlib import Path

from harness import CommandTest


class Plan(CommandTest):
    def folder(self, files):
        folder = Path(tempfile.mkdtemp(dir="."))
        for name, text in files.items():
            (folder / name).write_bytes(text.encode())
        return folder

    def listed(self, folder):
        return {e["id"]: e for e in self.report("plan", "--list", "--content", folder)["exercises"]}

    def test_a_month_has_the_ratios_and_every_allowed_exercise(self):
        cases = [("11111", 24), ("11122", 41), ("11223", 57), ("12233", 57)]
        for score, (levels, allowed) in enumerate(cases):
            days = self.report("plan", "--score", score, "--days", 30)["days"]
            self.assertEqual([day["day"] for day in days], list(range(1, 31)))
            for day in days:
                self.assertEqual("".join(str(e["level"]) for e in day["exercises"]), levels)
            self.assertEqual(len({e["name"] for day in days for e in day["exercises"]}), allowed)
            later = self.report("plan", "--score", score, "--from", 29, "--days", 2)["days"]
            self.assertEqual(later, days[28:])

    def test_the_list_has_the_papers_categories(self):
        found = Counter(e["category"] for e in self.report("plan", "--list")["exercises"])
        self.assertEqual(list(found.values()), [9, 7, 16, 25])

    def test_the_text_has_the_instructions_and_says_whose_they_are(self):
        text = " ".join(self.reach("plan", "--score", 2).split())
        self.assertIn("no clinician has reviewed them", text)
        for exercise in self.report("plan", "--score", 2)["days"][0]["exercises"]:
            for key in ("name", "category", "instructions", "equipment"):
                self.assertIn(exercise[key], text)

    def test_mistakes_are_named(self):
        self.refuses(["plan"], "--score")
        for score in ("4", "-1", "1.5", "two"):
            self.refuses(["plan", "--score", score], "--score")
        self.refuses(["plan", "--score", 1, "--days", 0], "--days")
        self.refuses(["plan", "--score", 1, "--days", 3661], "3660")
        self.refuses(["plan", "--score", 1, "--list"], "--list")
        self.refuses(["plan", "--score", 1, "-o", "x"], "--list")
        self.refuses(["plan", "--score", 1, "--content", "absent"], "absent: No such")

    def test_the_template_changes_nothing_until_it_is_edited(self):
        folder = self.folder({})
        path = folder / "exercises.csv"
        self.reach("plan", "--list", "-o", path)
        self.assertEqual(
            self.report("plan", "--list", "--content", folder), self.report("plan", "--list")
        )
        self.refuses(["plan", "--list", "-o", path], path, "exists")
        header, *rows = csv.reader(path.read_text().splitlines())
        with path.open("w") as file:
            csv.writer(file).writerows([header, *([*row[:3], "Ask us."] for row in rows)])
        self.assertIsNone(self.report("plan", "--score", 0, "--content", folder)["caution"])

    def test_a_spreadsheets_own_changes_are_no_review(self):
        built_in = self.listed(self.folder({}))["writing"]["instructions"]
        retyped = built_in.replace(" ", "\u00a0", 1).replace(". ", ".  ").rstrip(".")
        folder = self.folder({"exercises.csv": f'id,instructions\nwriting,"{retyped}"\n'})
        self.assertEqual(self.listed(folder)["writing"]["written_by"], "reach")

    def test_a_clinic_replaces_words_and_adds_files(self):
        table = (
            "\ufeffOur exercises;;\r\nID;Instructions;Equipment\r\n\r\n"
            'Trunk rotation;"Turn; then rest.\nRépétez.";\r\nwriting;;None\r\n'
        )
        files = {
            "Exercises.CSV": table,
            "Trunk Rotation.JPG": "",
            "writing.mp4": "",
            ".DS_Store": "",
        }
        folder = self.folder(files)
        found = self.listed(folder)
        turn, writing = found["trunk-rotation"], found["writing"]
        self.assertEqual(
            (turn["instructions"], turn["written_by"]), ("Turn; then rest.\nRépétez.", "clinic")
        )
        self.assertEqual((turn["picture"], turn["video"]), (f"{folder}/Trunk Rotation.JPG", None))
        self.assertEqual((writing["equipment"], writing["written_by"]), ("", "reach"))
        self.assertEqual(writing["video"], f"{folder}/writing.mp4")

    def test_content_that_would_be_lost_is_refused(self):
        cases = [
            ({"exercises.csv": "id,instructions\nwritng,x\n"}, "row 2", "writng"),
            ({"exercises.csv": "id,instructions\nwriting,x\nWriting,y\n"}, "row 3", "already"),
            ({"exercises.csv": "id,text\nwriting,x\n"}, "exercises.csv", "instructions"),
            ({"exercises.csv": "id,instructions\nwriting," + "x" * 4001}, "row 2", "4000"),
            ({"exercises.xlsx": ""}, "exercises.xlsx", "exercises.csv"),
            ({"writing2.png": ""}, "writing2.png", "named after"),
            ({"writing.png": "", "writing.jpg": ""}, "writing.png", "writing.jpg"),
        ]
        for files, *words in cases:
            self.refuses(["plan", "--score", 0, "--content", self.folder(files)], *words)
