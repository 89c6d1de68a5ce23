"""The recipes' readers, downloads and rating sheet, and each paper profile's dry run."""

import csv
import hashlib
import http.server
import shlex
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

import pytest
from corpus_samples import Samples
from fairseq import options
from steps import __main__ as steps
from steps.alignment import attention_table
from steps.archives import Download
from steps.corpora import CORPORA, normalize_turn
from steps.files import Files
from steps.formats import read_iwslt_text, read_sgml, read_tmx
from steps.ratings import rating_sheet, total_ratings
from steps.results import bleu_table, published_labels
from steps.text import sample
from support import ROOT, SHARED, make_model, needs_shared, run, sentences, write

from headdiv_fairseq import HeaddivError
from headdiv_fairseq._cli.main import build_parser
from headdiv_fairseq._formats.lines import read_lines
from headdiv_fairseq._runs.output import write_json, write_lines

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


@pytest.mark.parametrize("archive", ["I17-1099.Datasets.zip", "ijcnlp_dailydialog.zip"])
def test_dailydialog_loses_its_overlap(tmp_path, archive):
    Samples(tmp_path).dailydialog(archive)
    assert len(build("dailydialog", tmp_path, tmp_path)["train.post"]) == 30
    assert normalize_turn("I don ’ t pay 1.5.It's far") == normalize_turn("i do n't pay 1.5 . it 's far")


def test_romanian_corpora_get_one_spelling(tmp_path):
    Samples(tmp_path / "data").wmt()
    for stem in ("europarl-v8.ro-en", "newstest2016-enro"):
        write(tmp_path / f"data/{stem}.en", ["Şahin's country"])
        write(tmp_path / f"data/{stem}.ro", ["Ţara şi Ştefan, soluţii"])
    files = build("wmt16", tmp_path / "data", tmp_path)
    assert files["train.ro"][0] == files["test.ro"][0] == "Țara și Ștefan, soluții"
    assert files["train.en"][0] == "Şahin's country"


def test_a_sample_keeps_pairs_together_and_is_the_same_each_time(tmp_path):
    for language in ("en", "de"):
        write_lines(tmp_path / f"raw/test.{language}", [f"{language} {number}" for number in range(1, 21)])
    sample(tmp_path, "en", "de", 4)
    assert read_lines(tmp_path / "tok/lines") == ["3", "5", "9", "19"]
    assert read_lines(tmp_path / "tok/test.de") == ["de 3", "de 5", "de 9", "de 19"]
    sample(tmp_path, "en", "de", None)
    assert read_lines(tmp_path / "tok/test.en") == read_lines(tmp_path / "raw/test.en")
    with pytest.raises(HeaddivError, match="--sentences 21: the test set has 20"):
        sample(tmp_path, "en", "de", 21)


@pytest.mark.parametrize(
    ("recipe", "flags", "message"),
    [
        ("wmt14_en_de", "--model m --updates 5", "--updates is for training"),
        ("wmt16_en_ro", "--profile=small --model m", "--profile is for training"),
        ("wmt14_en_de", "--sentences 5", "--sentences needs --model"),
        ("multi30k", "--model m", "no --model"),
        ("attention_scores", "--sentences 5", "no --sentences"),
        ("attention_scores", "--methods dot,additive", "not additive"),
        ("attention_scores", "--profile paper", "--profile paper"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(tmp_path, recipe, flags, message):
    done = run(ROOT / f"recipes/{recipe}/run.sh", *flags.split(), cwd=tmp_path)
    assert done.status == 1 and message in done.err and not list(tmp_path.iterdir())


def test_the_papers_k_is_matched_in_eighths_of_the_heads():
    sixteen = ["baseline", "sibling=0.5", "heads=6", "heads=8", "heads=10", "heads=16"]
    assert list(published_labels(sixteen).values()) == ["baseline", "sibling", *(f"heads={k}" for k in (3, 4, 5, 8))]
    assert published_labels(["heads=3", "heads=8"]) == {"heads=3": "heads=3", "heads=8": "heads=8"}


def test_attention_table(tmp_path):
    Samples(tmp_path / "data").french()
    build("hansards", tmp_path / "data", tmp_path)
    heads = {"before": [[60, 50], [40, 70]], "after": [[35, 90], [80, 80]]}
    rates = {name: {"mean": 55.0, "layers": list(map(fmean, each)), "heads": each} for name, each in heads.items()}
    write_json(tmp_path / "analysis/given/analysis.json", {"format_version": 1, "aer": rates})
    write_lines(tmp_path / "tok/test.fr", ["l' homme dort , je crois ."])
    write_lines(tmp_path / "outputs/given.txt", ["L'homme dort, je crois."])
    write_lines(tmp_path / "eflomal/links", ["0-0 1-1 2-2", "0-0 2-1", "9-9"])
    attention_table(tmp_path, "fr", tmp_path / "raw", tmp_path, ["given"])
    _, given, straight, eflomal = csv.reader(read_lines(tmp_path / "attention-scores.csv"))
    assert given == ["given", "100.00", "", "55.00", "55.00", "0, before", "55.00", "0 of layer 0, after", "35"]
    # Of six sure links, the diagonal's six hit four, and a possible one; eflomal's five hit five.
    assert (straight[3], eflomal[3]) == (f"{100 * (1 - 9 / 12):.2f}", f"{100 * (1 - 10 / 11):.2f}")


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
    with pytest.raises(HeaddivError, match=message) as caught:
        Files(None, tmp_path).get("train.en", source=Download(f"{server[0]}/{path}", "0" * 64))
    assert f"get {path} or its train.en elsewhere" in str(caught.value) and "--data-dir" in str(caught.value)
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


@pytest.mark.parametrize("recipe", [each for each in RECIPES if each != "attention_scores"])  # it has no paper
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


def test_the_small_mixture_trains_from_the_start_for_as_long_as_its_base_model(tmp_path):
    commands = dry_run("multi30k", tmp_path / "work", "--profile", "small")
    base, mixture = (each for each in commands if each[0] == "fairseq-train")
    assert set(base) - set(mixture) == {base[base.index("--save-dir") + 1], "--decoder-layers", "2"}
    assert "hMoEup" in mixture and "--finetune-from-model" not in mixture


def test_the_experts_are_decoded_with_the_beam_and_greedily(tmp_path):
    commands = dry_run("multi30k", tmp_path / "work")
    decoded = [each for each in commands if "decode-experts" in each]
    assert [(Path(each[7]).name, each[9:]) for each in decoded] == [
        ("experts", []),
        ("greedy-experts", ["--beam", "1"]),
    ]


def test_a_fine_tuned_mixture_is_not_taken_for_a_whole_one(tmp_path):
    (tmp_path / "multi30k/checkpoints").mkdir(parents=True)
    (tmp_path / "multi30k/checkpoints/experts.start.pt").touch()
    done = run(ROOT / "recipes/multi30k/run.sh", "--work-dir", tmp_path, "--dry-run")
    assert done.status == 1 and "fine-tuned mixture" in done.err


def test_back_translation_takes_a_variety(tmp_path):
    commands = dry_run("backtranslation", tmp_path / "work", "--corpus", "wmt16", "--methods", "variety=0.6")
    made = [build_parser().parse_args(each[1:]) for each in commands if each[1] == "backtranslate"]
    assert [each.variety for each in made] == [0.6, 0.6]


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
            *(f"source {shlex.quote(str(ROOT / 'recipes/lib' / each))}.sh" for each in ("options", "stages", "data")),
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
