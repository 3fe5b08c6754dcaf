"""What the extension lets through to an endpoint."""

from tests.editors.test_vscode import chromium  # noqa: F401
from tests.editors.vscode_server import CodeServer, missing_tool, until, write_json
from tests.workspace.endpoint import recording

if not missing_tool():
    from tests.editors.vscode_window import open_window


def test_a_switched_off_language_is_no_context(chromium, tmp_path):  # noqa: F811
    server = CodeServer(tmp_path, {})
    # Were a project's model passed on, it would switch the endpoint off.
    write_json(server.workspace / ".vscode/settings.json", {"fim-lsp.model": "qwen2.5-coder-7b"})
    (server.workspace / "c.ts").write_text("export function onDisk(invoice) {}\n")
    with recording() as endpoint:
        server.configure({"fim-lsp.endpoint": endpoint.url})
        with open_window(chromium, server) as window:

            def sent_for(name):
                window.open(f"{name}.js", f'import "./c";\nlet invoice = {name} + ▮\n')

                def asked():
                    window.press("Alt+\\")  # A new editor may miss the first.
                    return "".join(prompt for prompt in endpoint.prompts if name in prompt)

                return until(asked, "a prompt")

            window.wait_for_state("ready")
            window.open("b.ts", "▮export function opened(invoice) {}\n")
            sent = sent_for("first")
            assert "onDisk" in sent
            assert "opened" in sent
            window.open_path(server.workspace / "b.ts")
            window.wait_for_editor("b.ts")
            window.from_status_menu("Switch Off for typescript")
            window.wait_for_state("off")
            sent = sent_for("second")
            assert "onDisk" not in sent
            assert "opened" not in sent
