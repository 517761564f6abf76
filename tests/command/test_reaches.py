"""Repetitions in video: finding them through a camera's faults, and scoring each."""

import csv
import math
from pathlib import Path

from harness import ROOT, CommandTest, ffmpeg, read_tensors

MODEL = ROOT / "weights/simulated.safetensors"
FAST = ("-preset", "ultrafast", "-crf", 16, "-pix_fmt", "yuv420p")


def film(path, moves, seconds, rate=30, edit="null"):
    """A patch on a still ground. Each of `moves` is a start, a duration and a way in pixels."""
    parts = [f"clip((t-{start})/{took},0,1)" for start, took, _ in moves]
    x = "+".join(
        f"({way})*pow({p},3)*(10-15*{p}+6*pow({p},2))"
        for p, (_, _, way) in zip(parts, moves, strict=True)
    )
    ffmpeg(
        "-filter_complex",
        "testsrc2=size=144x144,gblur=sigma=3,loop=-1:1[hand];"
        f"mandelbrot=size=640x480:rate={rate},loop=-1:1,trim=end={seconds}[ground];"
        f"[ground][hand]overlay=x='40+4*({x})':y=168:format=yuv444:shortest=1,scale=160:120,{edit}",
        *("-vsync", "vfr", *FAST, path),
    )
    return path


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


class Cameras(CommandTest):
    def test_what_a_camera_does_to_frames_changes_no_measure(self):
        reach = [(0.5, 1.2, 90)]
        wanted = self.report("assess", film("plain.mp4", reach, 2))["motion"]
        self.assertAlmostEqual(wanted["duration_s"], 1.11, delta=0.06)
        lose = "select='not(between(n,32,33))'"
        for name, options in {
            "two frames lost": {"edit": lose},
            "two frames repeated": {"edit": f"{lose},fps=30"},
            "15 a second": {"rate": 15},
            "24 padded to 30": {"rate": 24, "edit": "fps=30"},
            "stillness at a low rate": {"edit": "select='eq(n,0)+between(n,14,52)+eq(n,59)'"},
            "a black frame first": {"edit": "drawbox=c=black:t=fill:enable='eq(n,0)'"},
            "a fade": {"edit": "fade=in:0:8"},
            "a change of light": {"edit": "eq=brightness='0.1*clip(t/0.3,0,1)':eval=frame"},
        }.items():
            with self.subTest(name):
                found = self.report("assess", film("a.mp4", reach, 2, **options))["motion"]
                self.assertEqual(found["speed_peaks"], 1)
                for key in ("duration_s", "peak_speed_heights_s", "sparc"):
                    self.assertAlmostEqual(found[key] / wanted[key], 1, delta=0.1, msg=key)

    def test_a_limb_that_goes_further_in_a_frame_than_flow_finds(self):
        found = self.report("assess", film("fast.mp4", [(0.2, 0.7, 90)], 1.1))["motion"]
        self.assertEqual(found["speed_peaks"], 1)
        self.assertAlmostEqual(found["peak_speed_heights_s"], 1.875 * 0.75 / 0.7, delta=0.15)

    def test_too_few_frames_or_half_a_reach_give_no_figure_and_no_score(self):
        for video, words in (
            (film("slow.mp4", [(0.5, 1.2, 40)], 2.4, rate=5), "too few frames"),
            (film("half.mp4", [(0.4, 1.2, 90)], 1), "cuts the movement off"),
        ):
            found = self.report("assess", video, "--model", MODEL)
            self.assertIn(words, found["withheld"])
            self.assertEqual(found["motion"]["status"], "unmeasured")
            self.assertEqual((found["score"], found["motion"]["duration_s"]), (None, None))


class Repetitions(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        moves = [(0.4, 0.8, 80), (1.5, 0.6, -80), (2.4, 0.4, 40), (2.9, 0.4, 40), (3.5, 0.6, -80)]
        film("twice.mp4", moves, 4.3)
        film("once.mp4", [(0.1, 0.8, 80)], 1)
        cls.found = cls.report("assess", "twice.mp4", "--model", MODEL)
        cls.repetitions = cls.found["motion"]["repetitions"]

    def test_each_is_measured_and_scored(self):
        self.assertEqual([r["speed_peaks"] for r in self.repetitions], [1, 2])
        self.assertEqual(self.found["motion"]["speed_peaks"], 1.5)
        self.assertEqual(self.found["score"], min(r["score"] for r in self.repetitions))
        for repetition, start_s in zip(self.repetitions, (0.4, 2.4), strict=True):
            self.assertAlmostEqual(repetition["start_s"], start_s, delta=0.08)
            self.assertEqual([p["name"] for p in repetition["phases"]], ["reach", "hold", "return"])
        late = self.report("assess", "twice.mp4", "--from", 2.2, "--to", 3.45)["motion"]
        self.assertAlmostEqual(late["start_s"], self.repetitions[1]["start_s"], delta=0.03)
        self.assertEqual((late["speed_peaks"], len(late["repetitions"][0]["phases"])), (2, 1))

    def test_preprocess_cuts_as_assess_does(self):

        self.reach("preprocess", "twice.mp4", "--model", MODEL, "-o", "inputs")
        self.reach("dump", "--model", MODEL, "inputs", "--tap", "classifier", "-o", "taps")
        logits = list(read_tensors("taps")["classifier"])
        self.assertEqual(len(logits), 2 * 4)
        for i, repetition in enumerate(self.repetitions):
            own = logits[4 * i : 4 * i + 4]
            self.assertEqual(own.index(max(own)), repetition["score"])
            ratio = repetition["probabilities"][0] / repetition["probabilities"][1]
            self.assertAlmostEqual(ratio / math.exp(own[0] - own[1]), 1, places=3)

    def test_a_clip_that_the_reach_fills_is_not_cut(self):
        for name, options in (("cut", []), ("whole", ["--whole"])):
            self.reach("preprocess", "once.mp4", "--model", MODEL, "-o", name, *options)
        self.assertEqual(read_tensors("cut"), read_tensors("whole"))

    def test_many_videos_and_a_batch_with_no_model_give_tidy_tables(self):
        Path("study.csv").write_text("patient,video\nA,once.mp4\nB,absent.mp4\n")
        tidy = ["--repetitions", "r.csv", "--series", "s.csv"]
        self.reach("batch", "study.csv", "-o", "all.csv", *tidy, status=1)
        measured, failed = rows_of("all.csv")
        self.assertEqual((measured["speed_peaks"], measured["error"]), ("1", ""))
        self.assertNotIn("score", measured)
        self.assertIn("absent.mp4", failed["error"])
        rows = rows_of("r.csv")
        self.assertEqual([row["patient"] for row in rows], ["A", "B"])
        self.assertEqual((rows[0]["sparc"], rows[1]["error"]), (measured["sparc"], failed["error"]))
        top = max(float(row["speed_heights_s"]) for row in rows_of("s.csv"))
        self.assertAlmostEqual(top, float(measured["peak_speed_heights_s"]), places=4)

        self.reach("assess", "once.mp4", "absent.mp4", "-o", "many.csv", status=1)
        self.assertEqual([row["sparc"] for row in rows_of("many.csv")], [measured["sparc"], ""])

    def test_two_videos_side_by_side(self):
        self.reach("assess", "once.mp4", "twice.mp4", "--model", MODEL, "--report", "page.html")
        page = Path("page.html").read_text()
        counts = [page.count(text) for text in ("<svg", "<circle", "<h2>Score", "<img")]
        self.assertEqual(counts, [2, 4, 2, 32])
