import sys

import pytest

from mambo.backend.datasets.dataset_directory import DatasetDirectory


@pytest.mark.skipif(sys.platform == "win32", reason="symbolic links need privileges on Windows")
def test_links_are_followed_without_looping_or_listing_a_file_twice(tmp_path):
    root, other_disk = tmp_path / "dataset", tmp_path / "other_disk"
    root.mkdir()
    other_disk.mkdir()
    (other_disk / "001.npy").touch()
    (root / "motion").symlink_to(other_disk)
    (root / "alias").symlink_to(other_disk)
    (other_disk / "cycle").symlink_to(root)
    (root / "broken.npy").symlink_to(tmp_path / "missing")
    (root / "self.npy").symlink_to(root / "self.npy")
    dataset = DatasetDirectory(root)
    assert dataset.list_files(".npy", "motion") == [root / "motion" / "001.npy"]
    assert [path.resolve() for path in dataset.list_files(".npy")] == [other_disk / "001.npy"]
