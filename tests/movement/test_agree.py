"""`reach agree`, against NumPy and SciPy."""

import itertools

import numpy as np
from arms import reaching
from files import arm_names, write_trc
from harness import CommandTest
from measures import elbow_angle, smooth, speed
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation
from scipy.stats import ortho_group
from trials import Figure

NAMES = arm_names("left")
# Table 2 of Shrout and Fleiss (1979): six targets, rated by four judges.
RATINGS = np.array(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
)


def drinking(seed, durations=(4,), rest=0.5):
    """The arm as a function of time. It rests before 0, between the drinks and after them."""
    figure = Figure(np.random.default_rng(seed), "left", 1)
    phases = np.linspace(0, 1, 101)
    eased = np.sin(np.pi / 2 * phases) ** 2
    poses = np.array([figure.pose(0.999 * phase)[0] for phase in eased])
    poses -= eased[:, None, None] * (poses[-1] - poses[0])  # so that it ends where it began
    cycle = CubicSpline(phases, poses)
    starts = np.cumsum([0, *np.add(durations, rest)])[:-1]
    knots = np.c_[starts, starts + durations].ravel()
    counts = (np.arange(len(knots)) + 1) // 2
    return lambda times: cycle(np.interp(times, knots, counts) % 1)


def drink(rate):
    """With half a second of rest at each end, and noise."""
    random = np.random.default_rng(0)
    seconds = random.uniform(3, 6)
    figure = Figure(random, "left", seconds)
    times = np.arange(-0.5, seconds + 0.5, 1 / rate).clip(0, seconds)
    arm = np.array([figure.pose(time_s)[0] for time_s in times])
    return arm + random.normal(0, 2e-4, arm.shape)


def record(path, movement, start, end, rate, noise=0.0, seed=0, gaps=False, first_s=0):
    """In axes of its own, which may be mirrored, and on a clock that reads `first_s` at `start`."""
    random = np.random.default_rng([seed, ord(path[0])])
    arm = movement(np.arange(start, end, 1 / rate)) @ ortho_group.rvs(3, random_state=random) + 1
    arm += random.normal(0, noise, arm.shape)
    if gaps:
        arm[random.random(arm.shape[:2]) < 0.05] = np.nan
        arm[random.integers(len(arm)) :][: int(0.4 * rate), random.integers(3)] = np.nan
    return write_trc(path, NAMES, arm, rate, first_s)


def icc_2_1(table):
    n, k = table.shape
    rows, columns = table.mean(1, keepdims=True), table.mean(0)
    residual = ((table - rows - columns + table.mean()) ** 2).sum() / (n - 1) / (k - 1)
    targets, raters = k * rows.var(ddof=1), n * columns.var(ddof=1)
    return (targets - residual) / (targets + (k - 1) * residual + k * (raters - residual) / n)


def concordance(measured, reference):
    differences = np.subtract(reference, measured)
    bias, half = differences.mean(), 1.96 * differences.std(ddof=1)
    limits = {"count": len(differences), "bias": bias, "lower": bias - half, "upper": bias + half}
    return limits | {"icc_2_1": icc_2_1(np.c_[measured, reference])}


class Agreeing(CommandTest):
    def check(self, report, expected):
        for key, value in expected.items():
            np.testing.assert_allclose(report[key], value, 1e-4, 1e-9, err_msg=key)


class Errors(Agreeing):
    def test_agreement(self):
        random, truth = np.random.default_rng(0), drink(120)
        theirs = truth[60::4]
        ours = theirs @ (np.eye(3) + random.normal(0, 0.05, (3, 3))) + 0.2
        ours += random.normal(0, 0.005, ours.shape)
        files = write_trc("a.trc", NAMES, ours, 30), write_trc("b.trc", "SEWH", truth, 120)
        terms = np.dstack([ours, np.ones(ours.shape[:2])])
        affine = np.linalg.lstsq(terms[:, :3].reshape(-1, 4), theirs[:, :3].reshape(-1, 3))[0]
        a, b = smooth(ours, 30, 2), smooth(theirs, 30, 2)
        centres = [arm[:, :3].mean((0, 1)) for arm in (theirs, ours)]
        centred = [
            (x[:, :3] - c).reshape(-1, 3) for x, c in zip((theirs, ours), centres, strict=True)
        ]
        rigid = (ours - centres[1]) @ Rotation.align_vectors(*centred)[0].as_matrix().T + centres[0]
        for options, aligned in (
            ([], rigid),
            (["--align", "affine"], terms @ affine),
            (["--align", "none"], ours),
            (["--no-align"], ours),
        ):
            report = self.report("agree", *files, "--markers", "S,E,W,H", "--offset", 0.5, *options)
            distances = np.linalg.norm(aligned - theirs, axis=2).T
            keys = ("shoulder_m", "elbow_m", "wrist_m", "hand_m")
            for key, errors in zip(keys, distances, strict=True):
                self.check(report[key], {"mean": errors.mean(), "sd": errors.std()})
            for key, x, y in (
                ("hand_speed_m_s", speed(a[:, 3], 30), speed(b[:, 3], 30)),
                ("shoulder_speed_m_s", speed(a[:, 0], 30), speed(b[:, 0], 30)),
                ("elbow_angle_deg", elbow_angle(a), elbow_angle(b)),
            ):
                self.check(report[key], {"mean": (y - x).mean(), "sd": (y - x).std()})
                self.check(report["across_frames"][key], concordance(x, y))
        self.assertIsNone(report["across_pairs"])
        self.check(report["pairs"][0], {"offset_s": 0.5, "offset_found": False})
        self.refuses(["agree", *files, "--markers", "S,E,W", "--offset", 99], "under three frames")

    def test_a_rigid_fit_undoes_any_turn_but_no_scale_or_mirror(self):
        arm = drink(30)
        reference = write_trc("b.trc", NAMES, arm, 30)

        def error_mm(measured, *options):
            path = write_trc("a.trc", NAMES, measured, 30)
            return 1000 * self.report("agree", path, reference, *options)["wrist_m"]["mean"]

        for turn in (np.diag([1, -1, -1]), *Rotation.random(5, 0).as_matrix()):
            self.assertLess(error_mm(arm @ turn + 2), 0.001)
        for wrong in (1.3 * arm, arm * [-1, 1, 1]):
            self.assertGreater(error_mm(wrong), 20)
            self.assertLess(error_mm(wrong, "--align", "affine"), 0.001)
        write_trc("a.trc", NAMES, 1000 * arm, 30)
        self.refuses(["agree", "a.trc", reference], "a.trc", "the measured arm", "millimetres")

    def test_a_glitch_is_an_error_only_in_the_measured_arm(self):
        arm = drink(30)
        clean = write_trc("a.trc", NAMES, arm, 30)
        arm[50, 2, 0] += 0.3
        files = clean, write_trc("b.trc", NAMES, arm, 30)
        self.assertLess(self.report("agree", *files)["wrist_m"]["rms"], 1e-6)
        self.assertGreater(self.report("agree", *files[::-1])["wrist_m"]["rms"], 0.01)

    def test_unusual_names_in_either_file(self):
        usual, same, other = (
            write_trc(f"{i}.trc", names, drink(30), 30)
            for i, names in enumerate((NAMES, "SEWH", "ABCD"))
        )
        for measured, *options in ([usual], [same], [other, "--measured-markers", "A,B,C,D"]):
            report = self.report("agree", measured, same, "--markers", "S,E,W,H", *options)
            self.assertLess(report["hand_m"]["rms"], 1e-6)
        for options in ([], ["--markers", "S,E,W"]):
            self.refuses(["agree", other, same, *options], other, "--measured-markers")


class Offset(CommandTest):
    def offset(self, *files):
        return self.report("agree", *files)["pairs"][0]["offset_s"]

    def test_any_axes_rates_lengths_gaps_and_noise(self):
        for seed in range(24):
            random = np.random.default_rng(seed)
            durations = random.permutation([2.5, 3.2, 4.1])[: 1 + seed % 3]
            movement, noise = drinking(seed, durations), (0, 0.004)[seed % 2]
            starts, firsts = random.uniform(-4, 0.5, 2), random.uniform(0, 100, 2)
            ends = sum(durations) + random.uniform(0, 4, 2)
            rates = random.choice([15, 25, 29.97, 60]), random.choice([30, 100, 240])
            files = [
                record(path, movement, start, end, rate, noise, seed, seed % 4 > 1, first)
                for path, start, end, rate, first in zip(
                    ("a.trc", "b.trc"), starts, ends, rates, firsts, strict=True
                )
            ]
            expected = np.diff(firsts - starts)[0]
            with self.subTest(seed):
                self.assertAlmostEqual(
                    self.offset(*files), expected, delta=0.008 if noise else 0.003
                )

    def test_each_pair_has_its_own(self):
        movement = drinking(0)
        reference = record("r.trc", movement, -1, 5, 100)
        files = [(record(f"{i}.trc", movement, -i, 5, 30), reference) for i in (0.5, 1.255)]
        report = self.report("agree", *files[0], *files[1])
        np.testing.assert_allclose([p["offset_s"] for p in report["pairs"]], [0.5, -0.255], 0, 1e-3)
        self.assertLess(report["hand_speed_m_s"]["rms"], 0.002)
        self.assertIn(
            "Offset 0.5000 s (found): 0.5.trc against r.trc", self.reach("agree", *files[0])
        )

    def test_a_pair_in_step_stays_so(self):
        for seed in range(6):
            movement = drinking(seed, [3] * (1 + seed))
            ours = record("a.trc", movement, -1, 8, 30, 0.001 * seed, seed)
            self.assertEqual(self.offset(ours, record("b.trc", movement, -1, 25, 100)), 0)

    def test_a_reach_is_not_taken_for_its_return(self):
        def movement(times):
            return reaching(3 - abs(times - 3))[:, [0, 1, 2, 2]]

        whole = record("b.trc", movement, 0, 6, 100, 0.001)
        for start in (0.3, 3.3):
            part = record("a.trc", movement, start, start + 2.5, 30, 0.001)
            self.assertAlmostEqual(self.offset(part, whole), start, delta=0.005)

    def test_a_short_reach_in_long_noisy_rest(self):
        def movement(times):
            return reaching(times)[:, [0, 1, 2, 2]]

        ours = record("a.trc", movement, -40, 30, 30, 0.005)
        theirs = record("b.trc", movement, -20, 60, 50, 0.002)
        self.assertAlmostEqual(self.offset(ours, theirs), -20, delta=0.015)

    def test_identical_repetitions(self):
        movement = drinking(0, [3] * 5)
        whole = record("b.trc", movement, -1, 19, 60, 0.001)
        ours = record("a.trc", movement, -2.2, 18, 30, 0.001)
        self.assertAlmostEqual(self.offset(ours, whole), -1.2, delta=0.003)
        for start, end, other_end in ((3.2, 10.3, 19), (5, 19, 12), (8.1, 19, 15.5)):
            ours = record("a.trc", movement, start, end, 30, 0.001)
            theirs = record("b.trc", movement, -1, other_end, 60, 0.001)
            self.refuses(["agree", ours, theirs], "several", "--offset")

    def test_what_cannot_be_told_is_refused(self):
        movement = drinking(0)
        theirs = record("b.trc", movement, -1, 5, 60)
        for other, rate, words in (
            (lambda times: movement(0 * times), 30, "no movement"),
            (lambda times: reaching(times)[:, [0, 1, 2, 2]], 30, "time offset"),
            (drinking(0, [4.4]), 30, "different trials"),
            (movement, 3, "4 Hz"),
        ):
            ours = record("a.trc", other, -1, 5, rate, 0.001)
            self.refuses(["agree", ours, theirs], "a.trc against b.trc", words, "--offset")
            self.reach("agree", ours, theirs, "--offset", 0)


class AcrossPairs(Agreeing):
    def test_the_table_of_shrout_and_fleiss(self):
        """Each rating becomes a reach whose top speed is in proportion to it."""
        self.assertEqual(round(icc_2_1(RATINGS), 2), 0.29)
        arm = reaching()
        for rating in range(1, 11):
            moved = arm[0] + (rating / 10 * (arm[:, 2] - arm[0, 2]))[:, None]
            write_trc(f"{rating}.trc", NAMES[:3], moved, 60)
        for judges in itertools.combinations(RATINGS.T, 2):
            table = np.transpose(judges)
            report = self.report("agree", *(f"{r}.trc" for r in table.ravel()), "--offset", 0)
            self.assertAlmostEqual(
                report["across_pairs"]["peak_speed_m_s"]["icc_2_1"], icc_2_1(table), 3
            )

    def test_measures_are_those_of_kinematics(self):
        files = [
            record(f"{name}{seed}.trc", drinking(seed, [3 + seed]), -1, 8, rate, noise, seed)
            for seed in range(4)
            for name, rate, noise in (("a", 30, 0.001), ("b", 30, 0))
        ]
        reports = [self.report("kinematics", path) for path in files]
        across = self.report("agree", *files)["across_pairs"]
        for key in ("duration_s", "peak_speed_m_s", "sparc"):
            values = [report[key] for report in reports]
            self.check(across[key], concordance(values[::2], values[1::2]))
        self.assertRegex(self.reach("agree", *files), r"Across pairs.*ICC\(2,1\)")

    def test_only_shared_time_counts_and_a_pair_without_measures_is_left_out(self):
        movement = drinking(0, [3, 5], rest=2)
        pair = record("a.trc", movement, -1, 4, 60), record("b.trc", movement, -2, 12, 60)
        still = write_trc("still.trc", NAMES, movement(np.zeros(200)), 60)
        report = self.report("agree", *pair * 3, still, still, "--offset", 1)
        self.check(report["across_pairs"]["duration_s"], {"count": 3, "bias": 0})
        self.assertIsNone(report["across_pairs"]["duration_s"]["icc_2_1"])
        self.assertIn("still.trc", report["pairs"][3]["left_out"])
        report = self.report("agree", *pair * 2, still, still, "--offset", 1)
        self.assertIsNone(report["across_pairs"]["duration_s"]["bias"])
