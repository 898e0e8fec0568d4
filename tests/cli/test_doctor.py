import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest


class ListsModels(BaseHTTPRequestHandler):
    def do_GET(self):
        is_known = self.headers["authorization"] == "Bearer right-key"
        self.send_response(404 if self.path != "/v1/models" else 200 if is_known else 401)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def provider():
    with HTTPServer(("127.0.0.1", 0), ListsModels) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def line_on(subject, ended):
    (line,) = [line for line in ended.out.splitlines() if f" {subject}: " in line]
    return " ".join(line.split())


def test_new_machine_is_sound_and_is_left_as_it_was(offline):
    ended = offline("doctor")
    assert (ended.status, Path(".bothways").exists()) == (0, False)
    assert "set ANTHROPIC_API_KEY" in line_on("Provider anthropic", ended)


def test_each_providers_key_is_tried_and_never_printed(offline, provider, monkeypatch):
    url = f"http://127.0.0.1:{provider.server_port}"
    monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "right-key")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "wrong-key")
    Path("config.toml").write_text(f'providers.gateway.base_url = "{url}/chat-only"')
    monkeypatch.setenv("BOTHWAYS_CONFIG", "config.toml")
    ended = offline("doctor")
    assert line_on("Provider anthropic", ended).endswith("takes the key.")
    assert line_on("Provider openai", ended).endswith("Set OPENAI_API_KEY to a valid one.")
    assert line_on("Provider gateway", ended).endswith("so the key is untested.")
    assert (ended.status, "-key" in ended.out) == (1, False)


@pytest.mark.parametrize(
    ("variable", "value", "subject"),
    [
        ("BOTHWAYS_CONCURRENCY", "many", "Settings"),
        ("BOTHWAYS_DATA_DIR", "examples/cases.jsonl", "Data directory"),
        ("BOTHWAYS_DATABASE_URL", "mysql://me:secret@nowhere", "Database"),
        ("BOTHWAYS_DATABASE_URL", "postgresql://me:secret@/db?host={folder}", "Database"),
        ("BOTHWAYS_REDIS_URL", "unix://:secret@{folder}/none.sock", "Redis"),
    ],
)
def test_broken_part_names_its_variable(offline, monkeypatch, tmp_path, variable, value, subject):
    monkeypatch.setenv(variable, value.format(folder=tmp_path))
    ended = offline("doctor")
    line = line_on(subject, ended)
    assert (ended.status, line.startswith("broken"), variable in line) == (1, True, True)
    assert "secret" not in ended.out


def test_misspelt_variable_is_pointed_out(offline, monkeypatch):
    monkeypatch.setenv("BOTHWAYS_CONCURENCY", "8")
    assert "Is it BOTHWAYS_CONCURRENCY?" in offline("doctor").out


def test_server_on_the_data_directory_is_found(offline, service, monkeypatch):
    monkeypatch.setenv("BOTHWAYS_ADMIN_KEY", service.admin.key)
    ended = offline("doctor", "--data-dir", service.data_dir)
    assert (ended.status, line_on("Workers", ended)) == (0, "ok Workers: 1 worker alive.")


def test_named_service_is_checked_with_its_key(cli, monkeypatch):
    assert "role admin" in line_on("Key", cli("doctor"))
    monkeypatch.setenv("BOTHWAYS_API_KEY", "bw_wrong")
    ended = cli("doctor")
    assert (ended.status, line_on("Key", ended).startswith("broken")) == (1, True)
