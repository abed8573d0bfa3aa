"""How encoders are run, on a BERT of two tiny layers that the tests make, and on the real ones."""

import json

import numpy as np
import pytest
from scipy import special

from classifier import bayes
from classifier.bayes.meaning import encoder_files, encoders
from classifier.errors import Refusal
from tests.bayes.cast import TEXT, ask
from tests.bayes.test_encoder import EXAMPLES
from tests.support.encoders import real, using

onnx = pytest.importorskip("onnx", reason="needs the meaning extra")

WORDS = ["[UNK]", "[CLS]", "[SEP]", "query", ":", "a", "test", "late", "parcel"]
WIDTH = 8
CONFIG = {"num_hidden_layers": 2, "hidden_size": WIDTH, "num_attention_heads": 2, "layer_norm_eps": 1e-12}
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "Whitespace"},
    "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", 2], "cls": ["[CLS]", 1]},
    "model": {
        "type": "WordLevel",
        "unk_token": "[UNK]",
        "vocab": {word: at for at, word in enumerate(WORDS)},
    },
}


def make_weights():
    shapes = {
        f"embeddings.{table}_embeddings.weight": (200, WIDTH) for table in ("word", "position", "token_type")
    }
    shapes |= {f"embeddings.LayerNorm.{part}": (WIDTH,) for part in ("weight", "bias")}
    dense = ["attention.self.query", "attention.self.key", "attention.self.value"]
    dense += ["attention.output.dense", "intermediate.dense", "output.dense"]
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        for name in [*dense, "attention.output.LayerNorm", "output.LayerNorm"]:
            shapes[f"{layer}.{name}.weight"] = (WIDTH, WIDTH) if name in dense else (WIDTH,)
            shapes[f"{layer}.{name}.bias"] = (WIDTH,)
    chance = np.random.default_rng(0)
    return {name: chance.normal(size=shape).astype("<f4") for name, shape in shapes.items()}


WEIGHTS = make_weights()


def by_hand(text):
    """Each token's vector, by BERT's formulas."""

    def dense(rows, name):
        return rows @ WEIGHTS[f"{name}.weight"].T + WEIGHTS[f"{name}.bias"]

    def normalise(rows, name):
        standard = (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)
        return standard * WEIGHTS[f"{name}.LayerNorm.weight"] + WEIGHTS[f"{name}.LayerNorm.bias"]

    ids = [WORDS.index(word) for word in ["[CLS]", *text.split(), "[SEP]"]]
    wanted = {"word": ids, "position": list(range(len(ids))), "token_type": [0]}
    rows = sum(WEIGHTS[f"embeddings.{table}_embeddings.weight"][at] for table, at in wanted.items())
    rows = normalise(rows, "embeddings")
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        parts = [
            np.hsplit(dense(rows, f"{layer}.attention.self.{part}"), 2) for part in ("query", "key", "value")
        ]
        mixed = np.hstack([special.softmax(q @ k.T / 2, axis=1) @ v for q, k, v in zip(*parts, strict=True)])
        rows = normalise(rows + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        wide = dense(rows, f"{layer}.intermediate.dense")
        rows = normalise(rows + dense(wide * special.ndtr(wide), f"{layer}.output.dense"), f"{layer}.output")
    return rows


def unit(vector):
    return pytest.approx(vector / np.linalg.norm(vector), abs=2e-3)


def source_in(folder, files=None):
    header, data = {}, b""
    for name, array in WEIGHTS.items():
        header[name] = {
            "dtype": "F32",
            "shape": array.shape,
            "data_offsets": [len(data), len(data) + array.nbytes],
        }
        data += array.tobytes()
    (folder / "1_Pooling").mkdir(parents=True)
    for name, content in {"config.json": CONFIG, "tokenizer.json": TOKENIZER, **(files or {})}.items():
        (folder / name).write_text(json.dumps(content))
    spelled = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(len(spelled).to_bytes(8, "little") + spelled + data)
    return encoders.Source(str(folder))


def test_an_encoder_is_run_with_the_pooling_prefix_and_length_that_its_files_give(tmp_path):
    plain = source_in(tmp_path / "plain").open()
    assert plain.encode(["late parcel"])[0] == unit(by_hand("late parcel").mean(axis=0))
    files = {
        "1_Pooling/config.json": {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False},
        "config_sentence_transformers.json": {"prompts": {"q": "query: "}, "default_prompt_name": "q"},
        "sentence_bert_config.json": {"max_seq_length": 6, "do_lower_case": True},
    }
    configured = source_in(tmp_path / "configured", files).open()
    short, long = configured.encode(["LATE parcel", "late parcel a test"])
    assert short == unit(by_hand("query : late parcel")[0])
    assert long == unit(by_hand("query : late parcel")[0] + by_hand("query : a test")[0])
    assert configured.digest != plain.digest


def test_a_version_from_before_still_reads_only_the_first_128_tokens_by_their_mean(tmp_path):
    source = source_in(tmp_path / "bge-small")
    digest = encoder_files.digest([source.folder / "tokenizer.json", source.folder / "model.safetensors"])
    with using(source):
        [vector] = encoders.matching("bge-small", digest).encode(["a " * 126 + "late parcel"])
    assert vector == unit(by_hand("a " * 126).mean(axis=0))


@pytest.mark.parametrize(
    ("name", "files", "reason"),
    [
        ("odd", {"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, "a Dense module"),
        ("odd", {"1_Pooling/config.json": {"pooling_mode_weightedmean_tokens": True}}, "weightedmean"),
        ("odd", {"config.json": {**CONFIG, "model_type": "mpnet"}}, "mpnet"),
        ("bge-small", {}, "lacks 1_Pooling"),
    ],
)
def test_an_encoder_that_cannot_be_run_as_it_should_is_refused_by_name(tmp_path, name, files, reason):
    with pytest.raises(Refusal, match=f"“{name}”.*{reason}"):
        source_in(tmp_path / name, files).open()


def test_weights_outside_an_onnx_file_count_in_its_digest(tmp_path):
    from classifier.bayes.meaning import bert

    folder = source_in(tmp_path / "external").folder
    weights = (folder / "model.safetensors").rename(folder / "weights.bin")
    (folder / "model.onnx").write_bytes(bert.build(CONFIG, weights))
    before = encoders.Source(str(folder)).open().digest
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    assert encoders.Source(str(folder)).open().digest != before


@pytest.mark.slow
def test_with_the_real_multilingual_encoder_english_examples_sort_other_languages():
    real()  # skips where no real encoder is wanted
    rows = [[text] for texts in EXAMPLES.values() for text in texts]
    table = bayes.Table.from_rows(TEXT, rows, [label for label, texts in EXAMPLES.items() for _ in texts])
    asked = ["Ich möchte mein Geld zurück", "我的包裹还没到", "Olvidé mi contraseña"]
    with using(encoders.from_setting(None)):
        trained = bayes.train(table, bayes.Settings(meaning=True, encoder="multilingual"))
        assert [ask(trained, text).label for text in asked] == list(EXAMPLES)
