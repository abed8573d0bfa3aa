"""The real encoder, and its download from a hub on loopback."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from classifier import bayes
from classifier.bayes.meaning import encoders
from classifier.errors import Refusal
from tests import public_data
from tests.bayes.cast import TEXT, ask
from tests.support.encoders import real, using

pytest.importorskip("onnxruntime", reason="needs the meaning extra")

EXAMPLES = {
    "billing": ["I was charged twice", "Please send me an invoice", "I want a refund", "The price is wrong"],
    "delivery": ["My parcel is late", "The courier never came", "Track my order", "The box was damaged"],
    "login": ["I forgot my password", "My account is locked", "I cannot sign in", "The reset code fails"],
}


def test_a_texts_vector_does_not_depend_on_its_neighbours():
    encoder = real().open()
    texts = [text for each in EXAMPLES.values() for text in each] + ["word " * 1000, "好吃 👍"]
    together = encoder.encode(texts)
    assert np.array_equal(together, np.concatenate([encoder.encode([text]) for text in texts]))
    assert np.linalg.norm(together.astype(float), axis=1) == pytest.approx(1, abs=1e-3)


def test_four_examples_a_label_sort_messages_that_share_no_word_with_them():
    rows = [[text] for texts in EXAMPLES.values() for text in texts]
    labels = [label for label, texts in EXAMPLES.items() for _ in texts]
    with using(real()):
        trained = bayes.train(bayes.Table.from_rows(TEXT, rows, labels), bayes.Settings(meaning=True))
        asked = ["overbilled, need money back", "shipment still not arrived", "lost login credentials\ud800"]
        assert [ask(trained, text).label for text in asked] == list(EXAMPLES)


@pytest.mark.slow
def test_gibberish_and_another_script_are_unfamiliar_with_meaning_too():
    rows = public_data.rows("sms_spam/train.csv")
    texts = [[row["text"]] for row in rows]
    table = bayes.Table.from_rows(TEXT, texts[:1200], [row["label"] for row in rows[:1200]])
    odd = [["xqzt vbnk wrrpl"], ["asdf ghjk qwer"], ["这个手机很好用"], ["味道不错，送餐很快"]]
    with using(real()):
        trained = bayes.train(table, bayes.Settings(), assess=False)
        assert trained.model.meaning
        assert [ask(trained, text).familiar for [text] in odd] == [False] * len(odd)
        asked = bayes.Table.from_rows(TEXT, odd + texts[1200:1400])
        familiar = bayes.predict(trained.model, asked, trained.words, familiar=True)["familiar"]
    assert not familiar[: len(odd)].any()
    assert familiar[len(odd) :].mean() > 0.9


class Hub(BaseHTTPRequestHandler):
    """Serves `server.files`, or answers everything with `server.status`."""

    def do_HEAD(self):
        content = self.server.files.get(self.path.partition("/resolve/main/")[2])
        self.server.requests += 1
        self.send_response(self.server.status or (404 if content is None else 200))
        if content is None:
            self.send_header("X-Error-Code", "Other" if self.server.status else "EntryNotFound")
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", f'"{len(content or "")}"')
        self.send_header("Content-Length", str(len(content or "")))
        self.end_headers()
        return content or b""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *args):
        pass


@pytest.fixture
def hub(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    vars(server).update(files={}, status=None, requests=0)
    address = f"http://127.0.0.1:{server.server_port}"
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", address)
    monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def files_of(source):
    source.open()
    return {
        name: (source.folder / name).read_bytes() for name in ("tokenizer.json", "onnx/model_quantized.onnx")
    }


def test_it_is_downloaded_once_with_progress_and_is_the_same_from_a_folder(tmp_path, request):
    files = files_of(real())
    hub = request.getfixturevalue("hub")
    hub.files = {"tokenizer.json": files["tokenizer.json"], "model.onnx": files["onnx/model_quantized.onnx"]}
    steps = []
    source = encoders.Source("some/encoder", tmp_path)
    assert hub.requests == 0
    assert source.open(lambda *step: steps.append(step)).digest == real().open().digest
    assert steps[-1] == (
        "Downloading the encoder (23 MB)",
        len(hub.files["model.onnx"]),
        len(hub.files["model.onnx"]),
    )

    hub.requests = 0
    for setting in ("some/encoder", str(source.folder)):
        assert encoders.Source(setting, tmp_path).open().digest == real().open().digest
    assert hub.requests == 0


def test_a_failed_download_is_a_clear_error_that_requests_do_not_each_wait_for(hub, tmp_path):
    hub.status = 403
    source = encoders.Source("some/encoder", tmp_path)
    with pytest.raises(Refusal, match=r"“some/encoder” could not be downloaded.*CLEARBAYES_ENCODER"):
        source.open()
    hub.requests = 0
    with pytest.raises(Refusal, match="could not be downloaded"):
        source.open()
    assert hub.requests == 0

    hub.status = None
    with pytest.raises(Refusal, match="not a sentence encoder"):
        source.open(lambda *step: None)


@pytest.mark.parametrize("trouble", ["silent", "unreachable"])
def test_a_hub_that_does_not_answer_is_asked_once_and_training_goes_on_by_words(
    tmp_path, monkeypatch, trouble
):
    monkeypatch.setattr("classifier.bayes.meaning.hub.PATIENCE", 0.2)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("It would retry"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    table = bayes.Table.from_rows(TEXT, [["late parcel"], ["wrong price"]], ["delivery", "billing"])
    with socket.socket() as hub, using(encoders.Source("some/encoder", tmp_path)):
        hub.bind(("127.0.0.1", 0))
        if trouble == "silent":
            hub.listen()
        template = f"http://127.0.0.1:{hub.getsockname()[1]}" + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        model = bayes.train(table, bayes.Settings()).model
    assert (model.meaning, model.settings.meaning) == (None, False)
    assert "counts words only. The encoder “some/encoder” could not be downloaded" in model.notes[-1]


def test_cancelling_a_download_is_not_taken_for_a_failure(hub, tmp_path):
    hub.files = {"tokenizer.json": b"{}"}

    def cancel(step, done, total):
        if done:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        encoders.Source("some/encoder", tmp_path).open(cancel)


def test_a_folder_that_is_missing_or_damaged_is_named(tmp_path):
    with pytest.raises(Refusal, match="missing holds no encoder"):
        encoders.Source(str(tmp_path / "missing")).open()
    (tmp_path / "tokenizer.json").write_text("{")
    (tmp_path / "model.onnx").write_text("not a network")
    with pytest.raises(Refusal, match="cannot be used"):
        encoders.Source(str(tmp_path)).open()
