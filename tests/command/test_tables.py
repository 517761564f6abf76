"""The reader and writer of tables, through the commands that show most of them."""

import csv
import os
import random
import resource
import unittest
from pathlib import Path
from statistics import correlation

from harness import CommandTest

CORRELATE = ["correlate", "table.csv", "--column", "FMA"]


def write(rows, separator=","):
    with open("table.csv", "w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)


class Numbers(CommandTest):
    def write(self, cells, separator, other=""):
        """Beside the cells are numbers that are not in proportion to any reading of them."""
        self.scores = [1 + n * n % 7 for n in range(len(cells))]
        rows = [[*row, other] for row in zip(cells, self.scores, strict=True)]
        write([["duration_s", "FMA", "other"], *rows], separator)

    def check(self, cells, separator, values, other=""):
        self.write(cells, separator, other)
        found = self.report(*CORRELATE)["statistics"]["duration_s"]
        self.assertAlmostEqual(found["r"], correlation(values, self.scores), 7, cells)

    def test_the_column_settles_what_a_mark_means(self):
        for cells, separator, values in [
            (["1,200", "950.5", "7"], ",", [1200, 950.5, 7]),
            (["1,200", "950", "7"], ",", [1200, 950, 7]),
            (["1,200", "1,000,000", "70000"], "\t", [1200, 1e6, 70000]),
            (["1,200", "0,950", "7"], ",", [1.2, 0.95, 7]),
            (["1.200", "950,5", "7"], ";", [1200, 950.5, 7]),
            (["1.200", "950", "7"], ",", [1.2, 950, 7]),
            (["1,5", "2.25", "\u22127e-1"], ";", [1.5, 2.25, -0.7]),
            (["1,20,000", "1'200.5", "3 400,5"], ";", [120000, 1200.5, 3400.5]),
        ]:
            self.check(cells, separator, values)
        self.check(["1,200", "3,125", "7"], ";", [1.2, 3.125, 7], other="0,5")
        self.check(["1.200", "3.125", "7"], ";", [1.2, 3.125, 7], other="0.5")

    def test_what_it_does_not_settle_is_refused(self):
        for cells, separator in [
            (["1,200", "3,400", "7"], ","),
            (["1,200", "950", "1300"], ","),
            (["1,200", "950", "7"], ";"),
            (["1.200", "950", "7"], ";"),
            (["1,200", "1.5", "2,5"], "\t"),
        ]:
            self.write(cells, separator)
            self.refuses(CORRELATE, "row 2", cells[0], "ambiguous", "1200 or as 1.2000")
        for cell in ("0x10", "inf", "1e999", "1,2,3", "12 34", "1.200.5", "1,200 000", ",", "5%"):
            self.write([cell, "1", "2"], ",")
            self.refuses(CORRELATE, cell, "not a number")

    def test_random_columns_in_each_notation(self):
        generator = random.Random(0)
        for marks in (",.", ".,", " ,", "\u202f,", "\u2019.") * 4:
            values = [round(generator.uniform(-1, 1) * 10**n, n % 4) for n in (1, 2, 4, 4, 5, 6)]
            cells = [
                f"{v:,}".removesuffix(".0").translate(str.maketrans(",.", marks)) for v in values
            ]
            self.check(cells, generator.choice(",;\t|"), values)


class Damage(CommandTest):
    def test_random_damage_gives_a_result_or_one_line(self):
        clean = "Title\nvideo,patient,label,score,p0,p1\n"
        clean += '"a,1",Jos\xe9,1,1,"0,2",0.8\nb,P07,0,1,,\nSum,,1,2\n'
        pieces = [
            *",;\t|\"\r\n' .0-\\/=\u0301\ufeff\u00df",
            "1,200",
            "Total",
            "\ufdfa" * 99,
            ",x" * 1100,
        ]
        generator = random.Random(0)
        for _ in range(150):
            text = list(clean)
            for _ in range(generator.randint(1, 4)):
                at = generator.randrange(len(text))
                text[at : at + generator.randint(0, 2)] = generator.choice(pieces)
            Path("table.csv").write_bytes("".join(text).encode())
            done = self.launch("eval", "table.csv", errors="replace")
            self.assertIn((done.returncode, done.stderr.count("\n")), [(0, 0), (2, 1)], text)


@unittest.skipIf(os.environ.get("REACH_SANITIZED"), "sanitizers take memory and time of their own")
class Proportion(CommandTest):
    def split_within(self, limit, amount):
        for name in "ab":
            Path(name).touch()
        done = self.launch(
            *("split", "table.csv", "-o", self._testMethodName),
            preexec_fn=lambda: resource.setrlimit(limit, (amount, amount)),
        )
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_a_table_of_ten_million_cells(self):
        header = "video,label,patient" + "".join(f",c{n}" for n in range(1021))
        rows = ["a,1,P1", "b,1,P2", *["c,,P3"] * 10000]
        Path("table.csv").write_text("\n".join([header, *(row + ",1" * 1021 for row in rows)]))
        self.split_within(resource.RLIMIT_AS, 400 << 20)

    def test_a_cell_of_two_million_line_breaks(self):
        note = "\n" * 2_000_000 + "x"
        write([["video", "label", "patient", "note"], ["a", 1, "P1", note], ["b", 1, "P2", note]])
        self.split_within(resource.RLIMIT_CPU, 10)  # a quadratic pass would take half an hour
        self.assertIn(note, Path(self._testMethodName, "test.csv").read_text())
