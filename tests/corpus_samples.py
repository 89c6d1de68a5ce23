"""A few generated lines of each corpus, in its real layout."""

import gzip
import io
import json
import random
import tarfile
import zipfile

from support import write

_LATIN = "the a dog cat man woman child runs sits sees eats near under red green small house tree".split()
_CHINESE = "我们 小狗 男人 女人 孩子 跑步 看见 吃饭 附近 下面 红色 绿色 房子 大树 河水".split()


class Samples:
    def __init__(self, folder):
        self.folder, self.rng = folder, random.Random(0)
        folder.mkdir(parents=True, exist_ok=True)

    def lines(self, language, count=4):
        words, space = (_CHINESE, "") if language == "zh" else (_LATIN, " ")
        return [space.join(self.rng.choices(words, k=self.rng.randint(4, 7))) + "." for _ in range(count)]

    def text(self, language, count=4):
        return "".join(line + "\n" for line in self.lines(language, count))

    def sgml(self, language, systems=("ref",)):
        def document(system):
            segments = "".join(f'<seg id="{n}"> R&D {line} </seg>\n' for n, line in enumerate(self.lines(language), 1))
            return f'<doc sysid="{system}" docid="1">\n<p>\n{segments}</p>\n</doc>\n'

        return f'<refset setid="x">\n{"".join(map(document, systems))}</refset>\n'

    def tar(self, name, members):
        with tarfile.open(self.folder / name, "w:gz") as tar:
            for path, text in members.items():
                entry = tarfile.TarInfo(path)
                entry.size = len(text.encode())
                tar.addfile(entry, io.BytesIO(text.encode()))

    def nist(self):
        for language in ("zh", "en"):
            write(self.folder / f"train.{language}", self.lines(language, 40))
        for name in ("MT03", "MT04"):
            write(self.folder / f"{name}.src.sgm", [self.sgml("zh")])
            write(self.folder / f"{name}.ref.sgm", [self.sgml("en", "abcd")])
        for name in ("MT05", "MT06"):
            for suffix in ("zh", "en0", "en1", "en2", "en3"):
                write(self.folder / f"{name}.{suffix}", self.lines(suffix))
        members = {"zh-en/train.tags.zh-en.en": ' <doc docid="1">\n <url>x</url>\n' + self.text("en", 10) + "</doc>\n"}
        for name in ("dev2010", "tst2010", "tst2011"):
            members |= {f"zh-en/IWSLT17.TED.{name}.zh-en.{each}.xml": self.sgml(each) for each in ("zh", "en")}
        self.tar("zh-en.tgz", members)

    def wmt(self):
        for archive, stem, other in (
            ("europarl-v7", "training/europarl-v7.de-en", "de"),
            ("commoncrawl", "commoncrawl.de-en", "de"),
            ("nc-v9", "training/news-commentary-v9.de-en", "de"),
            ("ep-v8", "training-parallel-ep-v8/europarl-v8.ro-en", "ro"),
        ):
            self.tar(
                f"training-parallel-{archive}.tgz", {f"{stem}.{each}": self.text(each, 15) for each in ("en", other)}
            )
        members = {f"dev/newstest2013.{each}": self.text(each) for each in ("en", "de")}
        for release, other in (("newstest2014", "de"), ("newsdev2016", "ro"), ("newstest2016", "ro")):
            members |= {f"dev/{release}-{other}en-{end}.sgm": self.sgml("en") for end in (f"src.{other}", "ref.en")}
        self.tar("dev.tgz", members)
        unit = '<tu>\n<tuv xml:lang="en"><seg>{0}</seg></tuv>\n<tuv xml:lang="ro"><seg>{0}</seg></tuv>\n</tu>\n'
        units = "".join(map(unit.format, self.lines("en", 15)))
        tmx = f'<?xml version="1.0" encoding="UTF-8" ?>\n<tmx version="1.4"><header/><body>{units}</body></tmx>'
        (self.folder / "en-ro.tmx.gz").write_bytes(gzip.compress(tmx.encode()))

    def multi30k(self):
        for name, count in (("train", 60), ("val", 4), ("test_2016_flickr", 4)):
            for language in ("de", "en", "fr"):
                (self.folder / f"{name}.{language}.gz").write_bytes(gzip.compress(self.text(language, count).encode()))

    def french(self):
        self.multi30k()
        write(self.folder / "enfr.src-tgt", ["the dog runs  ||| the dog runs ", "a red cat ||| a cat red"])
        write(self.folder / "enfr.gold", ["1-1 2-2 3-3", "1-1 3-2 2-3 2p2"])

    def tatoeba(self):
        pairs = zip(self.lines("en", 60), self.lines("zh", 30) * 2, strict=True)
        write(self.folder / "cmn.txt", [f"{english}\t{chinese}\tCC-BY 2.0" for english, chinese in pairs])

    def stc(self):
        def segmented(count):
            return [" ".join(self.rng.choices(_CHINESE, k=6)) for _ in range(count)]

        posts = segmented(20)
        write(self.folder / "stc_weibo_train_post", posts * 11)
        write(self.folder / "stc_weibo_train_response", segmented(200) + posts)

    def dailydialog(self, archive="I17-1099.Datasets.zip"):
        turns = [{"text": text, "responses": self.lines("en", 5)} for text in self.lines("en")] + [{"text": "Bye ."}]
        write(self.folder / "multireftest.json", [json.dumps({"dialogue": turns})])
        with zipfile.ZipFile(self.folder / archive, "w") as outer:
            for split in ("train", "validation"):
                dialogues = [self.lines("en") for _ in range(10)] + [[turn["text"] for turn in turns]] * (
                    split == "train"
                )
                with (
                    outer.open(f"EMNLP_dataset/{split}.zip", "w") as stream,
                    zipfile.ZipFile(stream, "w") as inner,
                ):
                    inner.writestr(
                        f"{split}/dialogues_{split}.txt",
                        "".join(" __eou__ ".join(each) + " __eou__\n" for each in dialogues),
                    )
