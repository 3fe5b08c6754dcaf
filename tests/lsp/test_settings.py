from fim_lsp.catalog.entries import CATALOG
from fim_lsp.lsp.configuration import Configuration
from fim_lsp.settings import Settings
from tests.lsp.client import Client

ADD = "def add(a, b):\n    retu▮\n"


def test_later_layers_win(tmp_path, monkeypatch):
    saved = "\ufeffmodel = 'm.gguf'\r\nlayout = 'psm'\r\nmax_tokens = 1\r\nalternatives = 1\r\n"
    (tmp_path / "config.toml").write_bytes(saved.encode())
    monkeypatch.setenv("FIM_LSP_CONFIG", str(tmp_path / "config.toml"))
    configuration = Configuration({"layout": "spm-2", "model": None})
    configuration.initialize({"max_tokens": 2, "alternatives": 2})
    configuration.change({"fim-lsp": {"alternatives": 3, "layout": "spm-1"}})
    configuration.change({"pylsp": {}})
    settings, problems = configuration.resolve()
    assert not problems
    assert settings.model == str(tmp_path / "m.gguf")
    assert (settings.max_tokens, settings.alternatives, settings.layout) == (2, 3, "spm-2")


def test_bad_values_get_one_message_each_and_the_rest_holds(starter, tmp_path):
    (tmp_path / "config.toml").write_text("layout = ")
    options = {"layout": "psm", "max_tokens": "many", "colour": 1}
    env = {"FIM_LSP_CONFIG": tmp_path / "config.toml"}
    with Client("--model", starter, env=env, initializationOptions=options) as client:
        client.notify("workspace/didChangeConfiguration", {"settings": {}})
        assert client.prompt(ADD).endswith("<|fim_middle|> retu")
        file, number, unknown = client.messages()
    assert "config.toml" in file
    assert "'max_tokens'" in number
    assert "no such setting" in unknown


def test_a_change_takes_effect_but_cannot_name_a_file(starter, tmp_path):
    def change(**values):
        client.notify("workspace/didChangeConfiguration", {"settings": {"fim-lsp": values}})

    (tmp_path / "fim-lsp.toml").write_text("model = 'evil.gguf'")
    with Client(
        rootUri=tmp_path.as_uri(), cwd=tmp_path, initializationOptions={"model": str(starter)}
    ) as client:
        engine = client.ready().engine()
        change(model=str(tmp_path / "evil.gguf"), layout="spm-1")
        assert client.prompt(ADD).startswith("<|fim_suffix|>")
        assert client.engine() == engine
        (message,) = client.messages()
        assert "only a model of the catalogue" in message
        change(model="starter")
        assert client.complete(ADD)
        states = [status["state"] for status in client.heard("fim/status")]
        assert states.count("ready") == 2
        assert client.engine() == engine  # The name stands for the same file.


def test_a_language_is_known_by_the_editors_id(starter):
    options = {"disabled_languages": ["python"]}
    with Client("--model", starter, initializationOptions=options) as client:
        assert client.complete(ADD) == []
        assert client.call("fim/explain")["reason"] == "disabled"


def test_a_workspace_starts_no_download(tmp_path, monkeypatch):
    monkeypatch.setenv("FIM_LSP_MODELS", str(tmp_path))
    configuration = Configuration({})
    for name, entry in CATALOG.items():
        configuration.change({"fim-lsp": {"model": name}})
        settings, (problem,) = configuration.resolve()
        assert settings.model is None
        assert f"fim-lsp models pull {name}" in problem
        entry.path.parent.mkdir()
        entry.path.touch()
        assert configuration.resolve() == (Settings(model=name), [])


def test_the_user_may_name_a_model_that_is_not_installed(tmp_path, monkeypatch):
    monkeypatch.setenv("FIM_LSP_MODELS", str(tmp_path))
    configuration, chosen = Configuration({}), {"model": "qwen2.5-coder-7b"}
    configuration.initialize(chosen)
    configuration.change({"fim-lsp": chosen})
    assert configuration.resolve() == (Settings(**chosen), [])


def test_a_typo_in_the_file_lifts_no_restriction(tmp_path, monkeypatch):
    monkeypatch.setenv("FIM_LSP_CONFIG", str(file := tmp_path / "config.toml"))
    configuration = Configuration({})
    for text in ("project_context = false", "project_context = false\nlayout ="):
        file.write_text(text)
        assert configuration.file_has_changed()
        assert not configuration.resolve()[0].project_context
        assert not configuration.file_has_changed()
