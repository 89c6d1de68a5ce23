"""Where the corpora are published.

Checksums are as recorded by tensorflow/datasets and huggingface/datasets, and DailyDialog's as two of its users
record it. Those of files on GitHub are of the files at the commits named.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str
    other_names: tuple[str, ...] = ()  # of archives with the same files, which a user may have

    @property
    def name(self) -> str:
        return self.url.rsplit("/", 1)[1]


EUROPARL_7 = Download(
    "http://www.statmt.org/wmt13/training-parallel-europarl-v7.tgz",
    "0224c7c710c8a063dfd893b0cc0830202d61f4c75c17eb8e31836103d27d96e7",
)
COMMON_CRAWL = Download(
    "http://www.statmt.org/wmt13/training-parallel-commoncrawl.tgz",
    "c7a74e2ea01ac6c920123108627e35278d4ccb5701e15428ffa34de86fa3a9e5",
)
NEWS_COMMENTARY = Download(
    "http://www.statmt.org/wmt14/training-parallel-nc-v9.tgz",
    "cb8953f292298e6877ae433c98912b927cb0766b303f4540512ddd286c748485",
)
EUROPARL_8 = Download(
    "http://data.statmt.org/wmt16/translation-task/training-parallel-ep-v8.tgz",
    "8917bd3bef3bc894c8519ca1f8a4c7c330aad08a1263655a9d99ee13d532e3c7",
)
SETIMES = Download(
    "https://object.pouta.csc.fi/OPUS-SETIMES/v2/tmx/en-ro.tmx.gz",
    "56bfaa2a8c8bdfccb7b50cc926067e2291347d807004e81faab8762ddbf26302",
)
WMT_DEV = Download(
    "http://data.statmt.org/wmt19/translation-task/dev.tgz",
    "7a7deccf82ebb05ba508dba5eb21356492224e8f630ec4f992132b029b4b25e7",
)
IWSLT17 = Download(
    "https://huggingface.co/datasets/iwslt2017/resolve/ebd7c60d9800c2a1be010a227e5f0a2363730f7a"
    "/data/2017-01-trnted/texts/zh/en/zh-en.tgz",
    "8cecd4e8e196e5cd1e0af48b30e26c36acd33002d1e0f6e448570f68da290258",
    ("zh-en.zip",),
)
DAILYDIALOG = Download(
    "https://aclanthology.org/attachments/I17-1099.Datasets.zip",
    "2de93416a95060057d8b95ef9e2ab9b17a317906f1e352414001a1887f081193",
    ("ijcnlp_dailydialog.zip",),
)
DAILYDIALOG_TEST = Download(
    "https://raw.githubusercontent.com/prakharguptaz/multirefeval/2a4b5440/multiref-dataset/multireftest.json",
    "4f487bda98be4f61bcacb2aa31e24cf01a840ebb8c1331caa1deb12c493878b6",
)

_MULTI30K = "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw"
MULTI30K = {
    name: Download(f"{_MULTI30K}/{name}.gz", sha256)
    for name, sha256 in {
        "test_2016_flickr.de": "9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8",
        "train.de": "726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6",
        "val.de": "f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a",
        "test_2016_flickr.en": "611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9",
        "train.en": "d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f",
        "val.en": "14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28",
        "test_2016_flickr.fr": "6d326e188d259fb1d04ac19eae3af956559b3a0b93d7635e56c90987c40c8b90",
        "train.fr": "622e75069e9f4c577425c4f277116ce66e63a2401c0a2312d90073cb12379a3c",
        "val.fr": "ca3106f1a72390591d25f6c45cb4cd39dec4cd3f123e099748a3ce5256c160e9",
    }.items()
}

_HANSARDS = "https://raw.githubusercontent.com/neulab/awesome-align/5f150d45/examples"
HANSARDS_TEXT = Download(
    f"{_HANSARDS}/enfr.src-tgt", "19d56c3de3634ab8420d553df4d9dfd849502b18225f1599382e98a6de9cfc72"
)
HANSARDS_LINKS = Download(f"{_HANSARDS}/enfr.gold", "0a11b51cba8a92a7608fb00884cb3cf50fe0fcc4e4aa92d70624fd11451c4ddd")
