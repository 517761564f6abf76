import base64
import re
import subprocess
from pathlib import Path

from harness import CommandTest, ffmpeg

NAME = "<b>&.mp4"
BOX = (
    "testsrc2=size=40x40,loop=-1:1[box];mandelbrot=size=240x180:rate=30,loop=-1:1[ground];"
    "[ground][box]overlay=x='{}':y=70"
)


class Report(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.reach("seed", "--small", "-o", "seeded")
        cls.reach("convert", "seeded", "-o", "model", "--trained-on", "<script>x</script>")
        ffmpeg("-filter_complex", BOX.format("100-60*cos(PI*clip(t-0.5,0,2))"), "-t", 3, NAME)
        ffmpeg("-filter_complex", BOX.format(50), "-t", 1, "still.mp4")

    def test_without_a_model_there_is_motion_and_no_score(self):
        result = self.report("assess", NAME, "--whole")
        self.assertIsNone(result["score"])
        self.assertEqual(result["motion"]["speed_peaks"], 2)
        scored = self.report("assess", NAME, "--whole", "-m", "model", "-t", 1)["motion"]
        scored["repetitions"][0].update(score=None, probabilities=None)
        self.assertEqual(result["motion"], scored)
        text = self.reach("assess", NAME, "--whole")
        self.assertIn("reach convert", text)
        self.assertIn("Speed peaks: 2", text)

    def test_a_still_video_has_no_figures(self):
        motion = self.report("assess", "still.mp4", "--report", "page.html")["motion"]
        self.assertEqual(
            {key for key, value in motion.items() if value is not None}, {"status", "reason"}
        )
        self.assertIn("Nothing moves", self.reach("assess", "still.mp4"))
        self.assertIn("Nothing moves", Path("page.html").read_text())

    def test_the_page_stands_alone_and_keeps_text_as_text(self):
        result = self.report(
            "assess", Path(NAME).resolve(), "--whole", "--model", "model", "--report", "page.html"
        )
        page = Path("page.html").read_text()
        self.assertIn(f"Score: {result['score']} of 3", page)
        self.assertEqual(page.count("<circle"), 2)
        for forbidden in ("<b>", "<script", "http", str(Path.cwd())):
            self.assertNotIn(forbidden, re.sub(r"base64,[^\"]*", "", page))
        pictures = re.findall(r'src="data:image/png;base64,([^"]*)"', page)
        self.assertEqual((len(pictures), page.count("src=")), (16, 16))
        pngs = b"".join(base64.b64decode(picture, validate=True) for picture in pictures)
        command = ["ffmpeg", "-v", "error", "-f", "png_pipe", "-i", "-", "-f", "rawvideo", "-"]
        self.assertEqual(len(subprocess.check_output(command, input=pngs)), 16 * 64 * 64 * 3)
        self.refuses(["assess", NAME, "--report", NAME], "replace")
