from pathlib import Path

import numpy as np

from tests.released.conftest import COMMANDS, assert_keeps, fim_lsp, read_json


def test_the_same_command_writes_the_same_manifest_and_shards():
    """Only users' trainers read these files, so today's must be like the release's."""
    released = Path("shards").rename("released")
    manifest = read_json(released / "manifest.json")
    fim_lsp(COMMANDS["data"])
    assert_keeps(manifest, read_json("shards/manifest.json"))
    (shard,) = manifest["shards"]
    for name in (shard["tokens"], shard["loss"]):
        old, new = np.load(released / name), np.load(Path("shards", name))
        assert old.shape == (shard["rows"], manifest["context"])
        np.testing.assert_array_equal(new, old, strict=True)
