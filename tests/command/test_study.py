import csv
import math
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from harness import CommandTest

TABLE_V = [[14, 2, 0, 0], [0, 13, 0, 3], [0, 1, 26, 5], [0, 0, 0, 56]]  # Kim et al. (2024)


def read_joints(path):
    """Each frame's shoulder, elbow, wrist, hand and target."""
    rows = [line.split("\t")[2:17] for line in Path(path).read_text().splitlines()[5:] if line]
    return [[[float(x) for x in row[at : at + 3]] for at in range(0, 15, 3)] for row in rows]


class Simulate(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.reach("simulate", "--count", 40, "--seed", 3, "--height", 32, "-o", "study")
        with open("study/manifest.csv") as file:
            cls.rows = list(csv.DictReader(file))

    def test_each_patient_shows_every_level(self):
        pairs = Counter((row["patient"], row["label"]) for row in self.rows)
        self.assertEqual((len(pairs), {label for _, label in pairs}), (40, set("0123")))
        self.assertEqual(len({patient for patient, _ in pairs}), 10)

    def test_the_seed_alone_decides(self):
        for folder, seed in (("same", 3), ("other", 4)):
            options = ["--seed", seed, "--height", 32, "--threads", 1]
            self.reach("simulate", "--count", 2, *options, "-o", folder)
        for name in ("simulated-0002.mp4", "simulated-0002.trc"):
            self.assertEqual(Path("same", name).read_bytes(), Path("study", name).read_bytes())
            self.assertNotEqual(Path("other", name).read_bytes(), Path("study", name).read_bytes())

    def test_the_joints_move_as_their_level_says(self):
        for row in self.rows:
            frames = read_joints(Path("study", row["video"]).with_suffix(".trc"))
            self.assertTrue(36 <= len(frames) <= 441)
            upper_arm = [math.dist(*frame[:2]) for frame in frames]
            self.assertLess(max(upper_arm) - min(upper_arm), 1e-4)
            lean, travel = (math.dist(frames[0][j], frames[-1][j]) for j in (0, 3))
            hand = [frame[3] for frame in frames]
            detour = sum(map(math.dist, hand, hand[1:])) / travel
            level = int(row["label"])
            self.assertEqual(lean > 0.1, level == 1, row)
            self.assertEqual(travel < math.dist(*frames[0][3:]) / 2, level == 0, row)
            if level >= 2:
                self.assertLess(math.dist(*frames[-1][3:]), 0.001)
                self.assertEqual(detour > 1.05, level == 2, row)

    def test_a_real_manifest_is_not_replaced(self):
        Path("real").mkdir()
        Path("real/manifest.csv").write_text("video,label,patient\nvisit.mp4,2,7\n")
        self.refuses(["simulate", "-o", "real"], "manifest.csv", "not replaced")


class Split(CommandTest):
    def write(self, rows):
        for video, _, _ in rows:
            Path(video).touch()
        lines = [",".join(map(str, row)) for row in [("video", "label", "patient"), *rows]]
        Path("all.csv").write_text("\n".join(lines))

    def test_no_patient_is_on_both_sides(self):
        spellings = ["P{}", "p{:03}", "P-{}"]
        rows = [(f"{n}-{i}", i, s.format(n)) for n in range(20) for i, s in enumerate(spellings)]
        self.write([*rows, ("unlabelled", "", "P1")])
        held_out = set()
        for seed in range(4):
            split = self.report("split", "all.csv", "-o", "split", "--seed", seed)
            train, test = (
                Counter(Path(row["video"]).name.split("-")[0] for row in split[side]["videos"])
                for side in ("train", "test")
            )
            self.assertEqual((len(train), len(test), split["unlabelled"]), (17, 3, 1))
            self.assertEqual(set((train + test).values()), {3})
            self.assertFalse(train & test)
            held_out.add(frozenset(test))
        self.assertGreater(len(held_out), 1)
        self.assertEqual(len(Path("split/test.csv").read_text().splitlines()), 10)

    def test_what_would_spoil_a_study_is_refused(self):
        for rows, words in [
            ([("a", 1, "P1"), ("./a", 1, "P2")], ["row 3", "twice"]),
            ([("a", 1, "P1"), ("b", 1, "")], ["row 3", "patient"]),
            ([("a", 1.5, "P1")], ["row 2", "1.5", "whole"]),
            ([("a", "two", "P1")], ["row 2", "two"]),
            ([("a", 1, "P1"), ("b", 2, "p1")], ["two patients"]),
        ]:
            self.write(rows)
            self.refuses(["split", "all.csv", "-o", "refused"], "all.csv", *words)


class Eval(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.pairs = [
            f"{label},{score}\n"
            for label, row in enumerate(TABLE_V)
            for score, count in enumerate(row)
            for _ in range(count)
        ]
        Path("paper.csv").write_text("label,score\n" + "".join(cls.pairs))

    def test_the_papers_table(self):
        found = self.report("eval", "paper.csv", "--picture", "matrix.svg")
        self.assertEqual((found["correct"], found["compared"]), (109, 120))
        self.assertAlmostEqual(found["accuracy"], 109 / 120)
        self.assertEqual((found["confusion"], found["errors_of_two_or_more"]), (TABLE_V, 3))
        self.assertEqual((round(found["pearson"], 2), found["poly1_loss"]), (0.93, None))
        self.assertIn("109 of 120", self.reach("eval", "paper.csv"))
        self.assertIn("56", ElementTree.parse("matrix.svg").getroot().itertext())

    def test_files_are_pooled_and_gaps_are_counted(self):
        Path("a.csv").write_text("label,score\n2,\n,1\n3,NA\n" + "".join(self.pairs[::2]))
        european = "".join(self.pairs[1::2]).replace(",", ",0;")
        Path("b.csv").write_text("Scores\n\nLABEL;Score;Trained On\n" + european[:-1] + ";nothing")
        found = self.report("eval", "a.csv", "b.csv")
        self.assertEqual((found["confusion"], found["trained_on"]), (TABLE_V, ["nothing"]))
        self.assertEqual(
            (found["rows"], found["without_score"], found["without_label"]), (123, 2, 1)
        )
        self.assertAlmostEqual(found["accuracy_over_files"]["mean"], 109 / 120)
        self.assertIn("2 rows without a score", self.reach("eval", "a.csv"))

    def test_patients_whose_videos_agree_count_as_one_video_each(self):
        rows = [f"P{n},0,{int(n < 10)}\n" for n in range(41)]
        Path("many.csv").write_text("patient,label,score\n" + "".join(rows) * 8)
        Path("few.csv").write_text("label,score\n" + "0,1\n" * 10 + "0,0\n" * 31)
        clustered = self.report("eval", "many.csv")["accuracy_interval_by_patient"]
        for ours, plain in zip(
            clustered, self.report("eval", "few.csv")["accuracy_interval"], strict=True
        ):
            self.assertAlmostEqual(ours, plain, 2)

    def test_bad_files_are_refused(self):
        for text, words in {
            "label,prediction\n1,1\n": ["label, score"],
            "label,score\n1,\n": ["none of 1 rows"],
            "label,score\n1,-1\n": ["row 2", "'-1'"],
            "label,score,p1\n1,1,87\n": ["row 2", "p1", "0 to 1"],
        }.items():
            Path("bad.csv").write_text(text)
            self.refuses(["eval", "bad.csv"], "bad.csv", *words)
        self.refuses(["eval", "paper.csv", "--picture", "matrix.png"], ".svg")
