"""How `reach correlate` joins trials to scores. tests/reference has its statistics."""

from pathlib import Path
from statistics import correlation

from harness import CommandTest

DURATIONS, SCORES = [5.5, 4.1, 4.4, 3.2, 3.9], [31, 40, 52, 58, 44]
JOINED = ["correlate", "measures.csv", "scores.csv", "--column", "fma"]


def write(path, header, *columns):
    rows = [",".join(map(str, row)) for row in zip(*columns, strict=True)]
    Path(path).write_text("\n".join([header, *rows, ""]))


class Correlate(CommandTest):
    def check(self, arguments=JOINED):
        found = self.report(*arguments)["statistics"]["duration_s"]
        self.assertAlmostEqual(found["r"], correlation(DURATIONS, SCORES))
        self.assertEqual(found["count"], len(SCORES))
        return found

    def test_files_as_people_name_them(self):
        files = ["a/MÜLLER.trc", "./Jose\u0301.TRC", "/b//c/t1.trc", "b/t01.trc", "t-1.trc", "x"]
        write("measures.csv", "file,duration_s", files, [*DURATIONS, 9])
        names = ["müller", "Jos\xe9.trc", "C\\T1", "t01", "t-1", "x"]
        write("scores.csv", "Our study\nFile,FMA", names[::-1], [*SCORES, ""][::-1])
        self.check()
        write("scores.csv", "file,FMA", names[1:], SCORES)
        self.refuses(JOINED, "MÜLLER.trc", "no row among the scores")

    def test_patients_count_once_whichever_table_names_them(self):
        write("plain.csv", "duration_s,FMA", DURATIONS, SCORES)
        p = self.check(["correlate", "plain.csv", "--column", "FMA"])["p_value"]
        files = [f"{n}/{trial}" for trial in range(3) for n in range(5)]
        patients = [form.format(n) for form in ("P{}", "p0{}", "P-{}") for n in range(5)]
        durations = [each + offset for offset in (-0.5, 0, 0.5) for each in DURATIONS]
        short = [name[2:] for name in files]
        for measures, scores in [
            (("file", files), ("file,patient,FMA", files, patients, SCORES * 3)),
            (("file,patient", files, patients), ("file,FMA", files, SCORES * 3)),
            (("file,patient", files, patients), ("patient,FMA", patients[5:10], SCORES)),
            (("file,patient", short, patients), ("file,patient,FMA", short, patients, SCORES * 3)),
        ]:
            write("measures.csv", measures[0] + ",duration_s", *measures[1:], durations)
            write("scores.csv", *scores)
            self.assertAlmostEqual(self.check()["p_value"], p)

    def test_totals_are_not_trials(self):
        names = ["Max", "SD", "Sumi", "Al", "Min", "Mean", "SD", "Max"]
        write("one.csv", "patient,duration_s,FMA", names, [*DURATIONS, 4, 1, 5], [*SCORES, 4, 9, 5])
        self.check(["correlate", "one.csv", "--column", "FMA"])

    def test_totals_under_any_name_or_none(self):
        one = ["correlate", "one.csv", "--column", "FMA"]
        header = "patient,side,duration_s,FMA"
        data = list(zip("12345", "LRLRL", DURATIONS, SCORES, strict=True))
        for closing in [
            [("合計", "", 21.1, 225), ("Media", "", 4.22, 45), ("SD", "", 0.8, 10.5)],
            [("", "", 21.1, 225)],
            [(6, "Total", 21.1, 225)],
            [("All patients", "both", 4.22, 45.0)],
            [("Mean", "NA", 4, 45), ("SD", "NA", 1, 10)],
            [("Group mean", "", 4, 45), ("P1 Mean", "", 5.5, 31)],
        ]:
            write("one.csv", header, *zip(*data, *closing, strict=True))
            self.check(one)
        for patient in [("P6", "L", 4.22, 45), ("Ann", "L", 4, 45), ("Sok Mean", "", 4.22, 47)]:
            write("one.csv", header, *zip(*data, patient, strict=True))
            self.assertEqual(self.report(*one)["statistics"]["duration_s"]["count"], 6)

    def test_a_subscale_named_total_is_no_total(self):
        write("one.csv", "scale,patient,duration_s,FMA", ["Total"] * 5, "ABCDF", DURATIONS, SCORES)
        self.check(["correlate", "one.csv", "--column", "FMA"])

    def test_what_would_mislead_is_refused(self):
        for trials, scores, words in [
            ("a/trial1 b/trial1 c", "file,FMA trial1,1 c,2", ["trial1", "a/trial1", "b/trial1"]),
            ("a b ./A.trc", "file,FMA a,1 b,2", ["measures.csv", "row 4", "twice"]),
            ("a b c", "file,FMA a,1 b,2 c,3 A,4", ["scores.csv", "row 5", "twice"]),
            ("a b c", "file,patient,FMA a,1,1 b,,2 c,3,3", ["row 3", "names nobody"]),
            ("a b c", "file,patient,FMA a,1,1 b,01,2 c,3,3", ["three patients"]),
            ("a b c", "name,FMA a,1", ["fma, and file or patient"]),
        ]:
            write("measures.csv", "file,duration_s", trials.split(), DURATIONS[:3])
            Path("scores.csv").write_text("\n".join(scores.split()))
            self.refuses(JOINED, *words)
