"""The recipes' readers, downloads and rating sheet, and each paper profile's dry run."""

import csv
import hashlib
import http.server
import shlex
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from corpus_samples import Samples
from fairseq import options
from steps import __main__ as steps
from steps.archives import Download
from steps.corpora import CORPORA, normalize_turn
from steps.files import Files, download
from steps.formats import read_iwslt_text, read_sgml, read_tmx
from steps.ratings import rating_sheet, total_ratings
from steps.results import bleu_table
from support import ROOT, SHARED, make_model, needs_shared, run, sentences, write

from headdiv_fairseq import HeaddivError
from headdiv_fairseq._cli.main import build_parser
from headdiv_fairseq._io.lines import read_lines
from headdiv_fairseq._io.output import write_lines

RECIPES = sorted(path.parent.name for path in ROOT.glob("recipes/*/run.sh"))
CONTENT = bytes(range(256)) * 400


def build(name, data, out):
    CORPORA[name](Files(data, out / "downloads"), out / "raw")
    return {path.name: read_lines(path) for path in (out / "raw").iterdir()}


def test_sgml_keeps_bare_ampersands_and_separates_translators(tmp_path):
    text = '<DOC sysid="a"><seg id=1> R&not &amp;\n B </seg></DOC><DOC sysid="b"><seg id=1>x</seg></DOC>'
    text += '<DOC sysid="a"><seg></seg></DOC>'
    assert read_sgml(write(tmp_path / "x.sgm", [text])) == [["R&not & B", ""], ["x"]]


def test_tmx(tmp_path):
    units = '<tu><tuv xml:lang="RO"><seg>ş\nb</seg></tuv><tuv lang="en-GB"><seg>a &amp; <hi>b</hi></seg></tuv></tu>'
    units += '<tu><tuv xml:lang="en"><seg>alone</seg></tuv></tu>'
    assert list(read_tmx(write(tmp_path / "x.tmx", [f"<tmx><body>{units}</body></tmx>"]), "en", "ro")) == [
        ("a & b", "ş b")
    ]
    with pytest.raises(HeaddivError, match="not valid TMX"):
        list(read_tmx(write(tmp_path / "x.tmx", [f"<tmx><body>{units}"]), "en", "ro"))


@needs_shared
def test_real_marked_up_files():
    data = SHARED / "data"
    assert [len(each) for each in read_sgml(data / "wmt/newstest2014-deen-src.en.sgm")] == [3003]
    assert read_sgml(data / "wmt/newstest2016-roen-src.ro.sgm") == [read_lines(data / "wmt/newstest2016-enro.ro")]
    chinese, english = (list(read_iwslt_text(data / f"iwslt17/train.tags.zh-en.{each}")) for each in ("zh", "en"))
    assert len(chinese) == len(english) > 0 and not any("<" in line for line in chinese)


@needs_shared
@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("iwslt17", {"valid.zh": 879 + 1557, "test.en": 1426}),
        ("multi30k-10k", {"train.de": 10_000, "mono.en": 19_000, "test.en": 1000}),
        ("tatoeba", {"test.zh": 1000, "test.en.3": 1000}),
        ("dailydialog", {"test.post": 6740, "test.response.4": 6740}),
    ],
)
def test_real_corpora(tmp_path, name, sizes):
    files = build(name, SHARED / "data", tmp_path)
    assert {each: len(files[each]) for each in sizes} == sizes
    if name == "tatoeba":
        assert not set(files["train.zh"]) & set(files["test.zh"] + files["valid.zh"])


def test_stc_holds_out_whole_posts_and_drops_echoes(tmp_path):
    Samples(tmp_path).stc()
    files = build("stc", tmp_path, tmp_path)
    assert (len(files["train.post"]), len(files["valid.post"]), len(files["test.response.9"])) == (160, 2, 2)
    assert not set(files["train.post"]) & set(files["test.post"] + files["train.response"])


def test_tatoeba_keeps_a_sources_translations_together(tmp_path):
    Samples(tmp_path).tatoeba()
    files = build("tatoeba", tmp_path, tmp_path)
    assert (len(files["train.zh"]), len(files["test.zh"])) == (48, 3)
    assert files["test.en"] == files["test.en.2"] != files["test.en.1"]


def test_dailydialog_loses_its_overlap(tmp_path):
    Samples(tmp_path).dailydialog()
    assert len(build("dailydialog", tmp_path, tmp_path)["train.post"]) == 30
    assert normalize_turn("I don ’ t pay 1.5.It's far") == normalize_turn("i do n't pay 1.5 . it 's far")


def test_a_missing_file_is_named(tmp_path):
    Samples(tmp_path / "data").nist()
    (tmp_path / "data/MT05.en2").unlink()
    done = run(ROOT / "recipes/nist_zh_en/run.sh", "--data-dir", tmp_path / "data", "--work-dir", tmp_path / "work")
    done.refused("MT05.en2")


@pytest.fixture
def server(monkeypatch):
    """Cuts its first answer short."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    starts = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/gone":
                return self.send_error(404)
            start = 0 if self.path == "/no-ranges" else int(self.headers.get("Range", "=0-").split("=")[1][:-1])
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", len(CONTENT) - start)
            self.end_headers()
            starts.append(start)
            self.wfile.write(CONTENT[start : None if len(starts) > 1 else 1000])

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{httpd.server_port}", starts
        httpd.shutdown()


@pytest.mark.parametrize(("path", "expected"), [("file", [0, 1000]), ("no-ranges", [0, 0])])
def test_a_cut_download_goes_on(server, tmp_path, path, expected):
    source = Download(f"{server[0]}/{path}", hashlib.sha256(CONTENT).hexdigest())
    for _ in range(2):
        assert Files(None, tmp_path).get("name", source=source).read_bytes() == CONTENT
    assert server[1] == expected


@pytest.mark.parametrize(("path", "message"), [("file", "wrong checksum"), ("gone", "404")])
def test_a_bad_download_leaves_nothing(server, tmp_path, path, message):
    with pytest.raises(HeaddivError, match=message):
        download(Download(f"{server[0]}/{path}", "0" * 64), tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("separator", ",;\t")
def test_the_sheet_is_blind_and_totals_by_system(tmp_path, separator):
    systems = {
        "baseline": write(tmp_path / "a", ["good", "=same"]),
        "MMI": write(tmp_path / "b", ["bad, very", "=same"]),
    }
    rating_sheet(write(tmp_path / "posts", ["hello"]), tmp_path, systems)
    header, *rows = csv.reader(read_lines(tmp_path / "sheet.csv"))
    assert sorted(row[2:] for row in rows) == [[text, "", "", ""] for text in ("'=same", "bad, very", "good")]

    def total(marks):
        with open(tmp_path / "filled.csv", "w", newline="") as stream:
            csv.writer(stream, delimiter=separator).writerows([header, *(row[:3] + marks[row[2]] for row in rows)])
        return total_ratings(tmp_path / "sheet-key.json", [tmp_path / "filled.csv"], None).rows

    marks = {"good": [5, 5, 1], "'=same": [3, 4, 0], "bad, very": [1, 2, 0]}
    assert [row[:5] for row in total(marks)] == [["MMI", 2, 2, 3, 0], ["baseline", 2, 4, 4.5, 0.5]]
    with pytest.raises(HeaddivError, match="fluency must be a whole number from 1 to 5, not '7'"):
        total(marks | {"good": [5, 7, 1]})


def dry_run(recipe, work, *flags):
    lines = run(ROOT / f"recipes/{recipe}/run.sh", "--profile", "paper", "--dry-run", "--work-dir", work, *flags).lines
    assert not work.exists()
    return [shlex.split(line) for line in lines]


@pytest.mark.parametrize("recipe", RECIPES)
def test_paper_profiles_parse_and_hold_the_papers_settings(tmp_path, recipe):
    import recipe_plugin  # noqa: F401
    from fairseq.tasks import TASK_REGISTRY

    parsers = {
        "fairseq-preprocess": lambda words: options.get_preprocessing_parser().parse_args(words),
        "fairseq-train": lambda words: options.parse_args_and_arch(options.get_training_parser(), words),
        "fairseq-generate": lambda words: options.parse_args_and_arch(options.get_generation_parser(), words),
        "headdiv": build_parser().parse_args,
        "python": lambda words: steps.build_parser().parse_args(words[2:]),
    }
    commands = [each for each in dry_run(recipe, tmp_path / "work") if each[0] not in ("rm", "cp")]
    if "translation_moe" not in TASK_REGISTRY:  # this build ships without fairseq's examples
        commands = [each for each in commands if "translation_moe" not in each]
    parsed = [(name, parsers[name](words)) for name, *words in commands]
    trainings = [args for name, args in parsed if name == "fairseq-train" and args.task != "language_modeling"]
    for args in trainings:
        assert (args.encoder_layers, args.decoder_embed_dim, args.decoder_ffn_embed_dim) == (6, 512, 2048)
        assert (args.decoder_attention_heads, args.share_decoder_input_output_embed) == (8, True)
        assert (args.adam_betas, args.adam_eps, args.label_smoothing) == ("(0.9, 0.98)", 1e-9, 0.1)
        assert (args.lr_scheduler, args.warmup_updates) == ("inverse_sqrt", 8000)
        assert args.lr[0] == pytest.approx((512 * 8000) ** -0.5, rel=1e-3)
        assert args.task == "translation" or (args.method, args.num_experts) == ("hMoEup", 5)
    depths = {"decoder_depth": {1, 2, 3, 4, 5, 6, 8, 12}, "wmt14_en_de": {2, 6}, "wmt16_en_ro": {2, 6}}
    assert {args.decoder_layers for args in trainings} == depths.get(recipe, {2})
    (subwords,) = (args for _, args in parsed if getattr(args, "step", "") == "text.subwords")
    sizes = {"wmt14_en_de": 32_000, "wmt16_en_ro": 32_000, "conversation": 36_000, "multi30k": 6000}
    assert (subwords.size, subwords.joint) == (sizes.get(recipe, 30_000), recipe in sizes)


def test_several_nodes(tmp_path):
    commands = dry_run("wmt14_en_de", tmp_path / "work", "--gpus", 16, "--launcher", "srun --nodes 2")
    words = next(each for each in commands if each[:4] == ["srun", "--nodes", "2", "fairseq-train"])
    args = options.parse_args_and_arch(options.get_training_parser(), words[4:])
    assert (args.distributed_world_size, args.update_freq, args.distributed_port) == (16, [1], 12356)


def test_mmi_penalises_the_first_three_tokens_only(tiny, tmp_path):
    import recipe_plugin  # noqa: F401
    import torch
    from fairseq import checkpoint_utils
    from fairseq.sequence_generator import SequenceGenerator

    size = "--decoder-layers 1 --decoder-embed-dim 16 --decoder-ffn-embed-dim 16"
    make_model(tmp_path, size, arch="anti_lm", task="language_modeling")
    (model, task), (language_model, _) = (
        (models[0].eval(), task)
        for models, _, task in (
            checkpoint_utils.load_model_ensemble_and_task([str(each / "model.pt")]) for each in (tiny, tmp_path)
        )
    )
    source = {"src_tokens": torch.tensor([[5, 6, 7, 2]]), "src_lengths": torch.tensor([4])}
    tokens = torch.tensor([[8, 9, 10, 11, 12]])
    with torch.no_grad():
        expected = language_model(torch.tensor([[2, 8, 9]]))[0].log_softmax(-1)[0, [0, 1, 2], [8, 9, 10]]
    language_model.make_generation_fast_()

    def token_scores(**options):
        generator = SequenceGenerator([model], task.target_dictionary, max_len_b=6, **options)
        return generator.generate([model], {"net_input": source}, prefix_tokens=tokens)[0][0]["positional_scores"][:5]

    penalty = token_scores(lm_model=language_model, lm_weight=-0.5) - token_scores()
    assert penalty.tolist() == pytest.approx([*(-0.5 * expected).tolist(), 0, 0], abs=1e-4)


def test_back_translation_table_averages_the_seeds(tmp_path):
    right, wrong = sentences(20, longest=15), ["x y z"] * 20
    (tmp_path / "text.json").write_text('{"format_version": 1, "tokenizer": "none", "lowercase": false}')
    for path, lines in {
        "tok/test.en": right,
        "raw/test.en": right,
        "none/test.seed1.txt": right,
        "none/test.seed2.txt": wrong,
        "beam/test.seed1.txt": right,
        "beam/test.seed2.txt": right,
    }.items():
        write_lines(tmp_path / path, lines)
    bleu_table(tmp_path, "en", tmp_path, tmp_path, "table9", ["none", "beam"], ["test"], 2)
    none, beam = csv.DictReader(read_lines(tmp_path / "table9.csv"))
    assert [(each["BLEU"], each["SD over seeds"]) for each in (none, beam)] == [("50.00", "70.71"), ("100.00", "0.00")]
    assert (none["sacreBLEU"], beam["p against none"]) == ("50.00", "0.001")


def test_back_translation_seeds_share_their_synthetic_data(tmp_path):
    commands = dry_run("backtranslation", tmp_path / "work", "--corpus", "wmt16", "--methods", "beam", "--seeds", 2)
    assert sum(each[1] == "backtranslate" for each in commands) == 2  # Tables 7 and 8
    trainings = [each for each in commands if each[0] == "fairseq-train" and "table7.beam" in each[1]]
    seeds = [options.parse_args_and_arch(options.get_training_parser(), each[1:]).seed for each in trainings]
    assert seeds == [1, 2]


@pytest.mark.skipif(not shutil.which("flock"), reason="no flock")
def test_recipes_side_by_side_run_a_shared_stage_once_and_retry_a_failed_one(tmp_path):
    script = write(
        tmp_path / "run.sh",
        [
            f"source {shlex.quote(str(ROOT / 'recipes/common.sh'))}",
            'start "$@"; use_corpus multi30k',
            'work() { sleep 0.5; $FIRST; echo ran >> "$dir/log"; }',
            "stage shared work",
        ],
    )

    def recipe(first):
        return run("bash", script, "--work-dir", tmp_path, env={"FIRST": first}).status

    assert recipe("false") == 1
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(recipe, ["true"] * 3)) == [0, 0, 0]
    assert read_lines(tmp_path / "multi30k/log") == ["ran"]
