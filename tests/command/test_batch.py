import csv
import os
import shutil
import subprocess
from pathlib import Path

from harness import ROOT, CommandTest, ffmpeg, make_reach

COUNT = 5


def read_rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def keeps_attributes():
    try:
        os.setxattr(".", "user.test", b"1")
    except OSError:
        return False
    return True


class Batch(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        Path("study").mkdir()
        lines = ["video,label,patient"]
        for n in range(1, COUNT + 1):
            make_reach(f"study/visit{n}.mp4", distance=20 + 4 * n)
            lines.append(f"visit{n}.mp4,{n % 4},P{n // 2}")
        Path("study/manifest.csv").write_text("\n".join([*lines, ""]))
        cls.reach("seed", "--small", "-o", "model")
        cls.batch("study/manifest.csv", "plain.csv")
        cls.plain = read_rows("plain.csv")

    @classmethod
    def batch(cls, manifest, output, *options, status=0):
        return cls.report("batch", manifest, "-m", "model", "-o", output, *options, status=status)

    def test_a_row_holds_what_assess_gives(self):
        columns = "video label patient score p0 p1 p2 p3 trained_on provenance measured_repetitions"
        columns += (
            " duration_s speed_peaks peak_speed_heights_s time_to_peak_s sparc withheld error"
        )
        self.assertEqual((len(self.plain), " ".join(self.plain[0])), (COUNT, columns))
        row = self.plain[2]
        alone = self.report("assess", f"study/{row['video']}", "-m", "model")
        self.assertEqual((int(row["score"]), row["trained_on"]), (alone["score"], "nothing"))
        for index, probability in enumerate(alone["probabilities"]):
            self.assertAlmostEqual(float(row[f"p{index}"]), probability, 6)
        self.assertFalse(Path("plain.csv.progress").exists())

    def test_shards_give_the_same_rows(self):
        for first in (0, 1):
            rows = []
            for index in range(first, first + 3):
                self.batch("study/manifest.csv", "shard.csv", "--shard", f"{index}/3")
                rows += read_rows("shard.csv")
            self.assertEqual(sorted(rows, key=lambda row: row["video"]), self.plain)
        for shard in ("4/3", "1/0", "1", "-1/3", "1/3x"):
            arguments = ["study/manifest.csv", "-m", "model", "-o", "out", f"--shard={shard}"]
            self.refuses(["batch", *arguments], shard)

    def test_eval_takes_all_the_shards_and_each_once(self):
        for index, name in enumerate("abc"):
            self.batch("study/manifest.csv", name, "--shard", f"{index + 1}/3")
        self.assertEqual(self.report("eval", "c", "a", "b")["compared"], COUNT)
        self.refuses(["eval", "a", "b", "c", "./b"], "./b", "twice")
        self.refuses(["eval", "a", "b", "c", "plain.csv"], "plain.csv", "row 2", "twice")
        if keeps_attributes():
            self.refuses(["eval", "a", "c"], "shard 2 is missing", "--partial")
        self.assertEqual(self.report("eval", "a", "c", "--partial")["compared"], 3)

    def test_a_job_array_gives_each_task_its_shard(self):
        def submit(index, first, last, count):
            task = {"ID": index, "MIN": first, "MAX": last, "COUNT": count}
            slurm = {f"SLURM_ARRAY_TASK_{key}": str(value) for key, value in task.items()}
            command = ["sh", ROOT / "tools/batch.sbatch", "study/manifest.csv", "model", "array"]
            return subprocess.run(command, env=os.environ | slurm, capture_output=True, check=False)

        self.assertEqual(submit(0, 0, COUNT - 1, COUNT).returncode, 0)
        self.assertEqual(read_rows(f"array/{COUNT}-of-{COUNT}.csv"), self.plain[-1:])
        self.assertIn(b"SHARDS", submit(1, 1, 3, 2).stderr)

    def test_a_video_in_which_nothing_moves_gets_no_score(self):
        ffmpeg("-f", "lavfi", "-i", "color=black:size=64x48:duration=1", "study/black.mp4")
        Path("study/black.csv").write_text("video,label\nblack.mp4,0\nvisit1.mp4,1\n")
        found = self.batch("study/black.csv", "black.csv", status=1)
        self.assertEqual([found[key] for key in ("scored", "failed", "withheld")], [1, 1, 1])
        row = read_rows("black.csv")[0]
        self.assertEqual((row["score"], row["p0"], row["error"]), ("", "", row["withheld"]))
        self.assertIn("nothing moves", row["withheld"])
        found = self.report("eval", "black.csv")
        self.assertEqual((found["without_score"], found["withheld"]), (1, 1))
        self.assertEqual(found["provenance"], ["untrained"])

    def test_a_released_table_serves_as_a_manifest(self):
        Path("study/old.csv").write_text(
            "video,score,p0,p1,trained_on,error,rater\nvisit1.mp4,1,0.4,0.6,Ward 3,,AB\n"
        )
        self.batch("study/old.csv", "new.csv")
        expected = {k: v for k, v in self.plain[0].items() if k not in ("label", "patient")}
        self.assertEqual(read_rows("new.csv"), [{**expected, "rater": "AB"}])

    def test_what_a_user_added_to_the_scores_is_not_lost(self):
        lines = ["video,label", "visit1.mp4,", "visit2.mp4,1"]
        Path("study/blind.csv").write_text("\n".join(lines))
        arguments = ["batch", "study/blind.csv", "-m", "model", "-o", "worked.csv"]
        self.reach(*arguments)
        written = Path("worked.csv").read_text()
        for edited, words in {
            written.replace("\n", ",FMA\n", 1): ["'FMA'"],
            written.replace("1.mp4,,", "1.mp4,2,"): ["row 2", "label '2'"],
            written.replace("2.mp4,1,", "2.mp4,3,"): ["row 3", "label '3'"],
            written + "other.mp4,2\n": ["row 4"],
            "Checked on Monday\n" + written: ["above its header"],
            "video,label,score\nvisit2.mp4,1,2\n": ["not a table from"],
        }.items():
            Path("worked.csv").write_text(edited)
            self.refuses(arguments, "worked.csv", "not replaced", *words)
            self.assertEqual(Path("worked.csv").read_text(), edited)
        Path("worked.csv").write_text(written.replace(",", ";"))  # saved again, with nothing new
        self.reach(*arguments)
        self.assertEqual(Path("worked.csv").read_text(), written)
        if keeps_attributes():  # untouched, so the change is the manifest's
            Path("study/blind.csv").write_text("\n".join([lines[0], "visit2.mp4,2"]))
            self.reach(*arguments)

    def test_a_bad_video_fails_its_own_row(self):
        Path("study/cut.mp4").write_bytes(Path("study/visit1.mp4").read_bytes()[:900])
        Path("study/bad.csv").write_text("video,n\ncut.mp4,1\ngone.mp4,2\n,3\nvisit1.mp4,4")
        self.assertEqual(self.batch("study/bad.csv", "bad.csv", status=1)["failed"], 3)
        rows = read_rows("bad.csv")
        for row, word in zip(rows, ["cut.mp4: ", "No such file", "row 4"], strict=False):
            self.assertEqual(row["score"] + row["p0"], "")
            self.assertIn(word, row["error"])
        self.assertEqual((rows[3]["p1"], rows[3]["error"]), (self.plain[0]["p1"], ""))

    def test_manifests_as_spreadsheets_save_them(self):
        clean = "".join(Path("study/manifest.csv").read_text().splitlines(True)[:3])
        forms = [
            "\ufeff" + clean.replace(",", ";").replace("\n", "\r\n"),
            "Ward 3, spring;;\n;;\n" + clean.replace(",", ";").replace("\n", ";;\n;;\n"),
            "sep=\t\n" + clean.replace(",", "\t").replace("\n", "\r"),
            "".join(f'"{line}"\n'.replace(",", '", "') for line in clean.splitlines()),
            clean.replace(",", " ,\xa0") + clean.splitlines()[0],
            clean + "Total,3,\n",
            clean.replace("video,label,patient", "VIDEO,Label,Patient"),
        ]
        for form in forms:
            Path("study/form.csv").write_bytes(form.encode())
            self.batch("study/form.csv", "form.csv")
            found = [list(row.values()) for row in read_rows("form.csv")]
            self.assertEqual(found, [list(row.values()) for row in self.plain[:2]], form)

    def test_paths_as_windows_writes_them(self):
        Path("windows.csv").write_text("video\nstudy\\visit1.mp4\n")
        self.batch("windows.csv", "out.csv")
        self.assertEqual(read_rows("out.csv")[0]["p2"], self.plain[0]["p2"])

    def test_accents_as_macos_stores_them(self):
        shutil.copy("study/visit1.mp4", "Jose\u0301.mp4")
        Path("accents.csv").write_text("video\nJos\xe9.mp4\n")
        self.assertEqual(self.batch("accents.csv", "accented.csv")["scored"], 1)

    def test_no_cell_becomes_a_formula(self):
        shutil.copy("study/visit1.mp4", "=1+1.mp4")
        notes = {"@SUM(1)": "'@SUM(1)", "-2+3": "'-2+3", "-2.5": "-2.5", "a;=1": "a;'=1", '"': '"'}
        with open("formulas.csv", "w", newline="") as file:
            csv.writer(file).writerows([["video", "+note"], *(["=1+1.mp4", n] for n in notes)])
        self.batch("formulas.csv", "once.csv")
        rows = read_rows("once.csv")
        self.assertEqual([row["'+note"] for row in rows], list(notes.values()))
        self.assertEqual(rows[0]["video"], "'=1+1.mp4")
        self.batch("once.csv", "twice.csv")
        self.assertEqual(read_rows("twice.csv"), rows)

    def test_bad_manifests_are_refused(self):
        for text, words in {
            b"file,label\na.mp4,1\n": ["video"],
            b"video\n": ["no videos"],
            b"video,Video\na,b\n": ["two columns"],
            b"video,label\r\n\r\na, b.mp4,1\r\n": ["row 3", "quotes"],
            b'video,label\n"a.mp4,1\nb.mp4,2\n': ["row 2", "never closed"],
            b"video,score\na.mp4,1\n": ["'score'", "rename"],
            b"video\nm\xfcller.mp4\n": ["UTF-8"],
            b"video" + b",x" * 1024: ["1024 columns"],
            b"video" + b",x" * 1020 + b"\na.mp4": ["with the results", "1024 columns"],
        }.items():
            Path("refused.csv").write_bytes(text)
            self.refuses(["batch", "refused.csv", "-m", "model", "-o", "o"], "refused.csv", *words)
        for output in ("study/manifest.csv", "study/visit2.mp4"):
            self.refuses(["batch", "study/manifest.csv", "-m", "model", "-o", output], "replace")
