"""A server with no model, whose messages no editor can recognise by their English."""

import sys

# It is as long as the words that it replaces, so Content-Length stays right.
TRANSLATION = "n'est pas encore"
SCRIPT = f"""#!{sys.executable}
import os, subprocess, sys
os.environ["FIM_LSP_MODELS"] = sys.argv[0] + "-models"
server = subprocess.Popen([sys.executable, "-m", "fim_lsp", *sys.argv[1:]], stdout=subprocess.PIPE)
while data := server.stdout.read1():
    sys.stdout.buffer.write(data.replace(b"is not installed", b"{TRANSLATION}"))
    sys.stdout.flush()
sys.exit(server.wait())
"""


def translated_server(folder):
    program = folder / "translator"
    program.write_text(SCRIPT)
    program.chmod(0o755)
    return program
