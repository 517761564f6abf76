import csv
import math
import os
import resource
import shutil
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from harness import CommandTest

TABLE_V = [[14, 2, 0, 0], [0, 13, 0, 3], [0, 1, 26, 5], [0, 0, 0, 56]]  # Kim et al. (2024)
PATIENTS = [  # names, and how many people they are
    (["MÜLLER", "Müller", "mu\u0308ller"], 1),
    (["Jos\xe9", "Jose\u0301", "JOS\xc9"], 1),
    (["P07", "p07", "P 7", "p\u20137", "\uff30\uff10\uff17", "P\u200b07"], 1),
    (["O'Brien", "O\u2019Brien", "obrien"], 1),
    (["Weiß", "WEISS"], 1),
    (["YILMAZ", "Y\u0131lmaz", "\u0130PEK", "ipek"], 2),
    (["ΟΔΥΣΣΕΥΣ", "οδυσσευς"], 1),
    (["1-12", "11-2", "112", "01/12"], 3),
    (["P1", "P10", "P100", "P1.0"], 4),
    (["Mäki", "Maki", "王", "李", "Na", "Max"], 6),
    (["x" * 300 + "a", "x" * 300 + "b"], 2),
]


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
            ([("a", 1, "P1"), ("b", 1, "NA")], ["row 3", "names nobody"]),
            ([("a", 1, "P1"), ("b", 10, "P2")], ["row 3", "0 to 3", "--classes"]),
            ([("a", "two", "P1")], ["row 2", "two"]),
            ([("a", 1, "P1"), ("b", 2, "p1")], ["two patients"]),
        ]:
            self.write(rows)
            self.refuses(["split", "all.csv", "-o", "refused"], "all.csv", *words)

    def test_spellings_of_one_name_and_of_two(self):
        for names, count in PATIENTS:
            self.write([(f"v{i}", 1, name) for i, name in enumerate([*names, "other"])])
            split = self.report("split", "all.csv", "-o", names[0][:9])
            self.assertEqual(
                split["train"]["patients"] + split["test"]["patients"], count + 1, names
            )

    def test_a_file_under_two_names_is_listed_twice(self):
        Path("first").touch()
        os.link("first", "second")
        self.write([("first", 1, "P1"), ("second", 1, "P2")])
        self.refuses(["split", "all.csv", "-o", "linked"], "row 3", "twice")

    def test_only_a_split_that_holds_nothing_new_is_replaced(self):
        self.write([(f"v{n}", 1, f"P{n}") for n in range(9)])
        arguments = ["split", "all.csv", "-o", "again"]
        self.reach(*arguments)
        self.reach(*arguments, "--seed", 1)
        train, test = (Path("again", name).read_text() for name in ("train.csv", "test.csv"))
        for edited in (test.replace(",1,", ",2,"), "video,label,patient\nv1,1,P1\n", "notes"):
            Path("again/test.csv").write_text(edited)
            self.refuses(arguments, "test.csv", "not replaced")
            self.assertEqual(Path("again/train.csv").read_text(), train)
        Path("again/test.csv").write_text(test.replace("\n", "\r\n"))
        self.reach(*arguments)

    def test_both_sides_are_written_or_neither(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

        self.write([(f"v{n}", 1, f"P{n}") for n in range(50)])
        arguments = ["split", "all.csv", "-o", "whole", "--test", 0.98]
        self.assertNotEqual(self.launch(*arguments, preexec_fn=limit).returncode, 0)
        self.assertFalse(Path("whole").exists())

    def test_a_split_is_as_private_as_its_videos(self):
        self.write([("private", 1, "P1"), ("b", 1, "P2")])
        Path("private").chmod(0o600)
        self.reach("split", "all.csv", "-o", "closed")
        self.assertEqual(Path("closed/test.csv").stat().st_mode & 0o077, 0)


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

    def test_patients_are_matched_as_in_a_split(self):
        for names, count in PATIENTS:
            rows = "".join(f"{name},1,1\n" for name in names)
            Path("names.csv").write_text("patient,label,score\n" + rows)
            Path("alone.csv").write_text("label,score\n" + "1,1\n" * count)
            self.assertEqual(
                self.report("eval", "names.csv")["accuracy_interval_by_patient"],
                self.report("eval", "alone.csv")["accuracy_interval"],
                names,
            )

    def test_more_videos_of_the_same_patients_prove_nothing_more(self):
        rows = "".join(f"P{n},{n % 4},{n % 3}\n" for n in range(12))
        Path("once.csv").write_text("patient,label,score\n" + rows)
        Path("often.csv").write_text("Patient ID,label,score\n" + rows * 5)
        once, often = self.report("eval", "once.csv"), self.report("eval", "often.csv")
        self.assertAlmostEqual(once["pearson_p"], often["pearson_p"])
        self.assertLessEqual(often["accuracy_interval"][0], once["accuracy_interval"][0])
        self.assertEqual((often["unit"], often["units"]), ("patient", 12))

    def test_totals_are_not_videos(self):
        rows = "video,label,score\ntotal.mp4,1,1\nmean 2.mp4,0,1\n"
        for end in ("Total,1,2", "Sum:,1,2\nMean (n=2),0.5,1\nSD,0.7,0", "P1 Total,1,2\nx,1,"):
            Path("totals.csv").write_text(rows + end)
            self.assertEqual(self.report("eval", "totals.csv")["compared"], 2, end)

    def test_a_longer_scale(self):
        Path("six.csv").write_text("label,score\n" + "".join(f"{n},{n}\n" for n in range(6)))
        self.assertEqual(len(self.report("eval", "six.csv")["confusion"]), 6)
        Path("sparse.csv").write_text("label,score\n10,9\n")
        self.assertEqual(self.report("eval", "sparse.csv", "--classes", 11)["confusion"][10][9], 1)

    def test_shards_are_known_by_their_names(self):
        names = [f"{n}-of-3.csv" for n in (1, 2, 3)]
        for n, name in enumerate(names):
            Path(name).write_text(f"video,label,score\nv{n},1,1\n")
        self.assertEqual(self.report("eval", *names)["compared"], 3)
        self.refuses(["eval", *names[:2]], "shard 3 is missing")
        self.refuses(["eval", *names, shutil.copy(names[0], "copy.csv")], "copy.csv", "twice")

    def test_the_caution_follows_the_provenance(self):
        for cells, provenance, caution in [
            (["Ward 3; 4 of unknown side,clinical"], ["clinical"], None),
            (["random weights,"], ["unknown"], "not marked as clinical"),
            (["simulation only: 8 videos,"], ["simulation"], "simulation"),
            (["a,Clinical", "b,untrained"], ["untrained", "clinical"], "untrained"),
        ]:
            rows = "".join(f"1,1,{each}\n" for each in cells)
            Path("models.csv").write_text("label,score,trained_on,provenance\n" + rows)
            found = self.report("eval", "models.csv")
            self.assertEqual(found["provenance"], provenance)
            self.assertRegex(str(found["caution"]), str(caution))

    def test_bad_files_are_refused(self):
        for text, words in {
            "label,prediction\n1,1\n": ["label, score"],
            "label,score\n1,\n": ["none of 1 rows"],
            "label,score\n1,-1\n": ["row 2", "'-1'"],
            "label,score\n1,1\n10,1\n": ["row 3", "'10'", "0 to 3"],
            "label,score\n1,0\n2,1\n3,2\n4,3\n": ["row 5", "'4'"],
            "label,score,p0,p1\n2,1,0.4,0.6\n": ["row 2", "0 to 1"],
            "video,label,score\na,1,1\nb,1,0\n,2,1\n": ["row 4", "total"],
            "label,score,patient,Patient\n1,1,a,b\n": ["two columns"],
            "label,score,p1\n1,1,87\n": ["row 2", "p1", "0 to 1"],
        }.items():
            Path("bad.csv").write_text(text)
            self.refuses(["eval", "bad.csv"], "bad.csv", *words)
        self.refuses(["eval", "paper.csv", "--picture", "matrix.png"], ".svg")
