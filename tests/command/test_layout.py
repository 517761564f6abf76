"""The include rules, as the table in docs/architecture.md states them."""

import re
import unittest

from harness import ROOT

OUTSIDE = {  # who may use each library
    "libav|libswscale": {"lib/media"},
    "microhttpd|sqlite3|sodium": {"tools/server"},
    "pthreadpool": {"lib/base"},
    "[a-z]+intrin|arm_neon": {"lib/simd", "lib/base"},
}


def read_rules():
    rows = re.findall(
        r"^\| `(.+?)` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.M
    )
    return {folder: re.findall("`(.+?)`", names) for folder, names in rows}


def allowed(rules, folder):
    """A folder passes on what it may include."""
    return {folder, "include/reach"}.union(*(allowed(rules, other) for other in rules[folder]))


def folder_of(path):
    return "/".join(path.resolve().relative_to(ROOT.resolve()).parts[:2])


class Layout(unittest.TestCase):
    def test_each_folder_includes_only_what_it_may(self):
        rules = read_rules()
        sources = [p for top in ("include", "lib", "tools") for p in (ROOT / top).rglob("*.[ch]")]
        self.assertEqual({folder_of(path) for path in sources}, set(rules))
        for path in sources:
            folder = folder_of(path)
            for quote, name in re.findall(r'#include ([<"])(.+)[>"]', path.read_text()):
                places = [path.parent, ROOT / "lib", ROOT / "include", ROOT / "tools"]
                found = [p / name for p in places if quote == '"' and (p / name).exists()]
                with self.subTest(f"{path} includes {name}"):
                    if quote == '"':
                        self.assertIn(folder_of(found[0]), allowed(rules, folder))
                    for pattern, users in OUTSIDE.items():
                        self.assertTrue(folder in users or not re.match(pattern, name))

    def test_the_library_names_no_option_and_no_code_reads_a_message(self):
        for path in [p for top in ("lib", "tools") for p in (ROOT / top).rglob("*.[ch]")]:
            code = path.read_text()
            with self.subTest(str(path)):
                self.assertNotRegex(
                    code, r"\b(str(n?cmp|str|casestr)|fnmatch)\([^;]*[.>]message, \""
                )
                if folder_of(path).startswith("lib/"):
                    texts = " ".join(re.findall(r'"(?:[^"\\\n]|\\.)*"', code))
                    self.assertNotRegex(texts, r"[ \"]--[a-z]|'reach [a-z]")
