from pathlib import Path

import numpy as np
import torch
from harness import CommandTest
from reach_train.loop import poly1_loss
from scipy import stats


def kappa(labels, scores, power):
    """From its definition: the disagreement of the pairs, over that of every pairing."""
    return 1 - np.mean(abs(labels - scores) ** power) / np.mean(
        abs(labels[:, None] - scores) ** power
    )


def write(path, **columns):
    rows = np.column_stack(list(columns.values()))
    np.savetxt(path, rows, "%.9g", ",", header=",".join(columns), comments="")


def means(patients, *columns):
    return [[column[patients == p].mean() for p in np.unique(patients)] for column in columns]


class Statistics(CommandTest):
    def test_random_studies_agree_with_scipy(self):
        random = np.random.default_rng(0)
        for count in (9, 40, 500):
            labels = random.integers(0, 4, count)
            logits = random.normal(size=(count, 4)) + 2 * np.eye(4)[labels]
            scores, probabilities = logits.argmax(1), torch.tensor(logits).softmax(1).numpy()
            rows = np.column_stack([labels, scores, probabilities])
            np.savetxt(
                "scores.csv", rows, "%.9g", ",", header="label,score,p0,p1,p2,p3", comments=""
            )
            found = self.report("eval", Path("scores.csv"), "--epsilon", 2)
            pearson = stats.pearsonr(labels, scores)
            test = stats.binomtest(int((labels == scores).sum()), count)
            for key, value in {
                "accuracy_interval": tuple(test.proportion_ci(method="wilson")),
                "pearson": pearson.statistic,
                "pearson_p": pearson.pvalue,
                "spearman": stats.spearmanr(labels, scores).statistic,
                "spearman_p": stats.spearmanr(labels, scores).pvalue,
                "kappa_linear": kappa(labels, scores, 1),
                "kappa_quadratic": kappa(labels, scores, 2),
                "errors_of_two_or_more": (abs(labels - scores) >= 2).sum(),
                "poly1_loss": poly1_loss(torch.tensor(logits), torch.tensor(labels), 2).item(),
            }.items():
                np.testing.assert_allclose(found[key], value, 1e-5, err_msg=key)

    def test_evals_p_values_are_of_the_patients_means(self):
        random = np.random.default_rng(1)
        patients = np.repeat(np.arange(15), random.integers(1, 7, 15))
        labels = random.integers(0, 4, len(patients))
        scores = (labels + random.integers(-2, 3, len(patients))).clip(0, 3)
        write("scores.csv", patient=patients, label=labels, score=scores)
        found = self.report("eval", "scores.csv")
        for name, test in (("pearson", stats.pearsonr), ("spearman", stats.spearmanr)):
            expected = [test(labels, scores)[0], *test(*means(patients, labels, scores))]
            ours = [found[name + ending] for ending in ("", "_by_unit", "_p")]
            np.testing.assert_allclose(ours, expected, 1e-6)

    def test_the_interval_allows_for_few_patients(self):
        right = np.array([30, 33, 31, 36, 28, 34])  # of 40 each
        scores = np.concatenate([np.arange(40) >= n for n in right])
        write("few.csv", patient=np.repeat(np.arange(6), 40), label=0 * scores, score=scores)
        share = right.mean() / 40
        count = min(share * (1 - share) / stats.sem(right / 40) ** 2, 240)
        count *= (stats.t.ppf(0.975, 239) / stats.t.ppf(0.975, 5)) ** 2
        pull = stats.norm.ppf(0.975) ** 2 / count
        wilson = np.roots([1 + pull, -2 * share - pull, share**2])
        found = self.report("eval", "few.csv")["accuracy_interval"]
        np.testing.assert_allclose(found, sorted(wilson), 1e-4)

    def test_correlate_agrees_with_scipy(self):
        random = np.random.default_rng(2)
        for count in (8, 30, 400):
            patients = np.repeat(np.arange(count), random.integers(1, 6, count))
            fma = random.integers(14, 21, count)[patients]
            peaks = random.poisson(25 - fma).astype(float)
            peaks[random.random(len(peaks)) < 0.1] = np.nan
            known = ~np.isnan(peaks)
            write("patients.csv", patient=patients, speed_peaks=peaks, FMA=fma)
            write("trials.csv", speed_peaks=peaks, FMA=fma)
            for path, pair in {
                "patients.csv": means(patients[known], peaks[known], fma[known]),
                "trials.csv": (peaks[known], fma[known]),
            }.items():
                found = self.report("correlate", path, "--column", "fma")["statistics"]
                keys = ["r", "p_value", "spearman", "spearman_p", "count", "trials"]
                np.testing.assert_allclose(
                    [found["speed_peaks"][key] for key in keys],
                    [*stats.pearsonr(*pair), *stats.spearmanr(*pair), len(pair[0]), known.sum()],
                    1e-6,
                )

    def test_ranks_that_agree_have_the_p_of_a_permutation_test(self):
        x, y = [1, 2, 4, 9], [3, 5, 6, 20]
        write("few.csv", duration_s=x, FMA=y)
        found = self.report("correlate", "few.csv", "--column", "FMA")["statistics"]
        exact = stats.permutation_test(
            [x], lambda x: stats.spearmanr(x, y).statistic, permutation_type="pairings"
        )
        self.assertAlmostEqual(found["duration_s"]["spearman_p"], exact.pvalue)
