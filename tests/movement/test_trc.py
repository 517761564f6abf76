"""TRC files as other programs lay them out and time them, and files that are cut short."""

import re

import numpy as np
from arms import NAMES, TIMES, ArmTest, reaching
from files import trc_text

CLEAN = trc_text(NAMES, reaching(), 60)


def with_lines(changes, text=CLEAN):
    return "\n".join(changes.get(i, line) for i, line in enumerate(text.split("\n")))


def with_column(column, cell, text=CLEAN):
    """`cell` gives a row's new cell from its index."""
    rows = [line.split("\t") for line in text.split("\n")]
    for i, row in enumerate(rows[6:-1]):
        row[column] = str(cell(i))
    return "\n".join(map("\t".join, rows))


CROPPED = with_column(0, lambda i: 185 + i, with_lines({2: "60\t60\t900\t3\tm\t60"}))


class Layout(ArmTest):
    def test_headers(self):
        for changes in (
            {2: "60\t\t60\t\t180\t\t3\t\t m\t60"},
            {1: "\tDataRate\t\tCameraRate\tNumFrames\t\tNumMarkers\tUnits\tOrigDataRate\t"},
            {2: "\t\t180\t3\tmeter\t"},
            {2: "60\t60\t181\t3\tm\t60"},
            {2: "60\t60\t10\t3\tm\t60"},
            {3: "Frame#\tTime\t\tRShoulder\t\tRElbow\t\tRWrist", 4: "\t\t\tX1\tY1\tZ1"},
            {3: "Frame#\t\tTime\t\t\t\tRShoulder\t\t\tRElbow\t\t\tRWrist"},
            {3: "Frame#\tTime\t\t\t\tRShoulder\t\t\tRElbow\t\t\tRWrist"},
        ):
            with self.subTest(changes):
                self.measures(with_lines(changes))

    def test_what_follows_the_markers(self):
        self.measures(re.sub(r"(?m)^(\d*[05]\t\d\..*)$", r"\1\t\t\t\t1\t2\t3", CLEAN))
        self.measures(CLEAN + "\nExported by the gait laboratory\n")
        self.is_refused(CLEAN.replace("\n91\t", "\t91\t"), "line 96 has 22 values")

    def test_words_and_numbers_for_gaps(self):
        for gap in ("-nan(ind)", "1.#QNAN", "-Inf", "9999999", "3.40282e+38", "0"):
            row = CLEAN.split("\n")[96].split("\t")[:-3] + [gap] * 3
            report = self.measures(with_lines({96: "\t".join(row)}), within=0.002)
            self.assertEqual(report["interpolated_frames"], 1)

    def test_a_cropped_trial(self):
        self.measures(CROPPED)
        self.measures(CROPPED.rstrip())

    def test_files_cut_short(self):
        late = with_column(0, lambda i: 185 + i)
        for text in (CLEAN, late, CROPPED):
            start = text.index("\t2.500000")
            end = text.index("\n", start)
            for size in (*range(start - 2, end, 7), end - 1):
                self.is_refused(text[:size], "cut short")
            if text != CROPPED:
                self.is_refused(text[: end + 1], "151 frames", "cut short")
        self.is_refused(CLEAN[:-30], "middle of line 186")
        self.is_refused(CLEAN[:-3000] + "\0" * 3000, "line")


class Timing(ArmTest):
    def test_times_overrule_the_rate_and_the_frame_numbers(self):
        for rate in (0, "nan", 59, 30, 120):
            self.measures(with_lines({2: f"{rate}\t{rate}\t180\t3\tm\t60"}))
        for number in (lambda i: 0, lambda i: 2 * i, lambda i: i % 50, lambda i: i / 60):
            self.measures(with_column(0, number))

    def test_rounded_times(self):
        for rate in (30, 60, 240):
            arm = reaching(np.arange(3 * rate) / rate)
            times = np.round(4.321 + np.arange(3 * rate) / rate, 2)
            self.measures(trc_text(NAMES, arm, rate, times=times), arm=arm, rate=rate)

    def test_missing_rows_are_gaps_even_when_renumbered(self):
        times = np.arange(300) / 100
        kept = np.delete(times, [120, 121, 160])
        for rate in (100, 0):
            text = trc_text(NAMES, reaching(kept), rate, times=kept)
            report = self.measures(text, arm=reaching(times), rate=100, within=0.002)
            self.assertEqual(report["interpolated_frames"], 3)

    def test_uneven_times(self):
        random = np.random.default_rng(0)
        for times in (
            TIMES + random.uniform(-0.007, 0.007, 180),
            np.cumsum(random.uniform(0.005, 0.04, 140)),
            np.r_[TIMES[:90], np.arange(1.51, 3, 1 / 25)],
        ):
            self.measures(trc_text(NAMES, reaching(times), 60, times=times), within=0.03)
        times = np.delete(TIMES + random.uniform(-0.005, 0.005, 180), range(80, 100))
        self.is_refused(trc_text(NAMES, reaching(times), 60, times=times), "gap of 0.3")

    def test_times_that_are_wrong(self):
        self.is_refused(with_column(1, lambda i: i % 100 / 60), "line 107", "a time above")
        self.is_refused(with_column(1, lambda i: 0), "line 8", "a time above")
        for step in (1, 1000 / 60):
            self.is_refused(trc_text(NAMES, reaching(), 60, times=step * np.arange(180)), "seconds")

    def test_a_small_file_cannot_ask_for_millions_of_frames(self):
        leaping = with_column(0, lambda i: i + 1 if i < 179 else 11_000_001)
        self.measures(leaping)
        text = with_column(1, lambda i: (i if i < 179 else 11e6) / 60, leaping)
        self.is_refused(text, "line 186", "leaps")
        header = trc_text([f"M{i}" for i in range(4000)], np.zeros((1, 4000, 3)), 1)
        self.is_refused(header + "".join(f"{i}\t{i}\n" for i in range(2, 8000)), "leave out")
