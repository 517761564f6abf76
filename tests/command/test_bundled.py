from harness import ROOT, CommandTest

MODEL = ROOT / "weights/simulated.safetensors"


class Bundled(CommandTest):
    def test_it_scores_reaches_that_it_has_not_seen(self):
        self.reach("simulate", "--count", 32, "--seed", 99, "-o", "study")
        self.reach("batch", "study/manifest.csv", "--model", MODEL, "-o", "scores.csv")
        found = self.report("eval", "scores.csv")
        self.assertGreaterEqual(found["accuracy"], 0.9)
        self.assertRegex(found["trained_on"][0], "^simulation only")
        self.assertEqual((found["provenance"], found["without_score"]), (["simulation"], 0))
        self.assertIn("nothing about a patient", found["caution"])
        self.assertLessEqual(MODEL.stat().st_size, 10_000_000)

    def test_a_slow_reach_is_not_taken_for_stillness(self):
        self.reach("simulate", "--count", 5, "--seed", 2, "-o", "slow")
        for number in (4, 5):  # the hand goes at most 3 cm/s
            found = self.report("assess", f"slow/simulated-000{number}.mp4", "--model", MODEL)
            self.assertEqual(found["motion"]["status"], "found")
