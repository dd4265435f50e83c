import pytest

from mambo.backend.runtime import migration
from mambo.backend.runtime.data_directory import get_data_directory

MODEL_NAME = "dance mine 1.safetensors"


@pytest.fixture(autouse=True)
def models_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("MAMBO_HOME", str(tmp_path / "data"))
    return get_data_directory().models


def create_legacy_model(legacy_directory, content):
    path = legacy_directory / "models" / MODEL_NAME
    path.parent.mkdir(parents=True)
    path.write_text(content)
    return path


def test_models_with_one_name_from_several_blenders_are_all_kept(tmp_path, models_directory):
    contents = {"4.2": "first", "4.5": "first", "5.3": "second"}  # an upgrade copied the first
    paths = {name: create_legacy_model(tmp_path / name, text) for name, text in contents.items()}
    for name in contents:
        migration.migrate_models(tmp_path / name)
    assert len(list(models_directory.glob("*.safetensors"))) == 2
    for name, path in paths.items():
        assert migration.resolve_migrated_model(path) == path
        path.unlink()
        assert migration.resolve_migrated_model(path).read_text() == contents[name]


def test_deleted_model_is_not_copied_again(tmp_path, models_directory):
    create_legacy_model(tmp_path / "4.5", "content")
    migration.migrate_models(tmp_path / "4.5")
    (models_directory / MODEL_NAME).unlink()
    migration.migrate_models(tmp_path / "4.5")
    assert not list(models_directory.glob("*.safetensors"))


def test_new_model_at_a_migrated_path_is_copied_too(tmp_path, models_directory):
    """An older Mambo reuses a name once its model has been deleted."""
    path = create_legacy_model(tmp_path / "4.5", "first")
    migration.migrate_models(tmp_path / "4.5")
    path.write_text("trained later")
    migration.migrate_models(tmp_path / "4.5")
    contents = {path.read_text() for path in models_directory.glob("*.safetensors")}
    assert contents == {"first", "trained later"}
