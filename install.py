# /// script
# requires-python = ">=3.9"
# ///
"""Installs or updates fim-lsp. See docs/install.md, or run this with --help."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # The editors start Python with -I, which leaves this folder off the path.
    sys.path.insert(0, str(Path(__file__).resolve().parent))
    from installer.main import main

    sys.exit(main())
