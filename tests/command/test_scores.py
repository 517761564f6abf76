"""When a score is withheld, and what is said of the weights wherever one is shown."""

import csv
from pathlib import Path

from harness import CommandTest, ffmpeg, make_reach


class Scores(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        make_reach("reach.mp4")
        make_reach("frozen.mp4", distance=0)
        ffmpeg("-f", "lavfi", "-i", "color=black:size=160x120:duration=1", "black.mp4")
        cls.reach("seed", "--small", "-o", "small")
        cls.reach("convert", "small", "--frames", 17, "--size", 16, "-o", "seeded")
        cls.reach("convert", "seeded", "--provenance", "clinical", "-o", "clinical")

    def test_every_command_withholds_the_score_of_an_empty_video(self):
        for video in ("black.mp4", "frozen.mp4"):
            with self.subTest(video):
                alone = self.report("assess", video, "-m", "clinical", "--report", "page.html")
                self.assertIn("nothing moves", alone["withheld"])
                timed = self.report("bench", "--video", video, "-m", "clinical", "--runs", 1)
                for found in (alone, timed):
                    self.assertEqual(found["withheld"], alone["withheld"])
                    for key in ("score", "meaning", "probabilities", "logits"):
                        self.assertIsNone(found[key])
                text = self.reach("assess", video, "-m", "clinical")
                for shown in (Path("page.html").read_text(), text):
                    self.assertIn(alone["withheld"], shown)
                    self.assertNotIn("Score:", shown)
                Path("study.csv").write_text(f"video\n{video}\n")
                self.reach("batch", "study.csv", "-m", "clinical", "-o", "scores.csv", status=1)
                (row,) = csv.DictReader(Path("scores.csv").read_text().splitlines())
                self.assertEqual((row["score"], row["withheld"]), ("", alone["withheld"]))
                Path("scores.csv").unlink()

    def test_assess_and_bench_give_the_same_score(self):
        alone = self.report("assess", "reach.mp4", "-m", "seeded")
        timed = self.report("bench", "--video", "reach.mp4", "-m", "seeded", "--runs", 1)
        self.assertIsNone(alone["withheld"])
        self.assertEqual((timed["score"], timed["logits"]), (alone["score"], alone["logits"]))

    def shown_by(self, model):
        commands = (["assess"], ["classify"], ["bench", "--runs", 1, "--video"])
        return [self.report(*command, "reach.mp4", "-m", model) for command in commands]

    def test_the_words_of_trained_on_decide_nothing(self):
        for words in ("random weights", "TBD", "Ward 3, clinical"):
            self.reach("convert", "seeded", "--trained-on", words, "-o", "named")
            for found in self.shown_by("named"):
                self.assertEqual((found["trained_on"], found["provenance"]), (words, "untrained"))
                self.assertIn("untrained", found["caution"])
        words = "Ward 3; 4 of unknown side, nothing simulated"
        options = ["--trained-on", words, "--provenance", "clinical"]
        self.reach("convert", "seeded", *options, "-o", "named")
        for found in self.shown_by("named"):
            self.assertEqual((found["provenance"], found["caution"]), ("clinical", None))

    def test_text_and_pages_show_the_provenance(self):
        text = self.reach("assess", "reach.mp4", "-m", "seeded", "--report", "page.html")
        for shown in (text, Path("page.html").read_text(), self.reach("inspect", "seeded")):
            self.assertIn("Provenance: untrained", shown)

    def test_a_provenance_is_one_of_four(self):
        self.refuses(["convert", "seeded", "--provenance", "real", "-o", "x"], "'real'", "clinical")
