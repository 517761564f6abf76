from pathlib import Path

from harness import CommandTest, make_video

NAMES = ["archery", "3 point shot", "passing (in game, fast)", "crème"]
CLASSIFY = ["classify", "frames", "--model", "model", "--labels", "labels"]


class Labels(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.reach("seed", "--small", "-o", "model")
        Path("frames").mkdir()
        make_video("frames/%d.png", size="64x48", seconds=0.1)

    def test_lists_as_people_save_them(self):
        forms = [
            "\n".join(NAMES),
            "\ufeff" + "\r\n\r\n".join(NAMES) + "  \r\n",
            "\r".join(f'"{name}",,' for name in NAMES),
            "".join(f"{i + 1} {name}\n" for i, name in enumerate(NAMES)),
            "Sports\n\nid,name\n" + "".join(f'{i},"{name}"\n' for i, name in enumerate(NAMES)),
            "".join(f'"{i}";"{NAMES[i]}"\n' for i in (2, 0, 3, 1)),
            "".join(f'{i}.0,"{name}"\n' for i, name in enumerate(NAMES)),
            "".join(f"{name}\t{i}\tchecked\n" for i, name in enumerate(NAMES)),
        ]
        for text in forms:
            with self.subTest(text):
                Path("labels").write_bytes(text.encode())
                top = self.report(*CLASSIFY)["top"]
                self.assertEqual(
                    {each["index"]: each["name"] for each in top}, dict(enumerate(NAMES))
                )

    def test_lists_that_do_not_fit(self):
        forms = {
            "\n".join(NAMES[:3]).encode(): "3 names",
            "\n".join(["Name", *NAMES]).encode(): "no heading",
            b"0 a\n1 b\n1 c\n3 d\n": "numbered lines",
            "\n".join(NAMES).encode("utf-16"): "UTF-8",
        }
        for data, cause in forms.items():
            Path("labels").write_bytes(data)
            self.refuses(CLASSIFY, "labels: ", cause)
