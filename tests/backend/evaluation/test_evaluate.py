"""`mambo evaluate` with the shipped models, on procedural clips."""

import json

import pytest
from PIL import Image

from mambo.backend.cli.main import main
from mambo.backend.evaluation.contact_sheet import CELL_HEIGHT
from mambo.backend.metrics import text as text_metrics
from support import fingerprints, walk

RAW, FINAL = "Raw (no post-processing)", "Final (after post-processing)"
REAL, GENERATED = "Real motion", "Generated"


def write_clips(directory, rows, **walk_options):
    """Give each row a walk of its own whose feet slide, which post-processing reduces."""
    for index, row in enumerate(rows):
        options = {"seconds": 5, "slide": 0.2, "arms": 30 + 15 * index} | walk_options
        row["file"] = walk.write_bvh(directory / f"{index}.bvh", **options).name
    (directory / "clips.jsonl").write_text("\n".join(map(json.dumps, rows)))


def run_evaluation(task, directory):
    main(["evaluate", task, str(directory), "-o", str(directory / "sheet.png")])


def parse_tables(output):
    """Return the scores by table title, row title and column heading."""
    tables = {}
    for line in output.splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if line in (RAW, FINAL):
            table = tables[line] = {}
        elif cells and cells[0].endswith("takes"):
            headings = cells[1:]
        elif cells and cells[0] != "---":
            pairs = zip(headings, cells[1:], strict=True)
            table[cells[0]] = {heading: float(cell) for heading, cell in pairs if cell}
    return tables


def assert_common_output(tables, directory, task_headings, take_count):
    assert list(tables) == [RAW, FINAL]
    for row in (REAL, GENERATED):
        raw, final = tables[RAW][row], tables[FINAL][row]
        assert list(raw) == list(final) == [*task_headings, "Variety", "Skate"]
        assert final["Skate"] < raw["Skate"]
    assert tables[RAW][REAL]["Skate"] > 10  # the slide is 14 cm/s
    with Image.open(directory / "sheet.png") as sheet:
        assert sheet.height == 2 * take_count * CELL_HEIGHT
        assert len(sheet.getcolors()) > 4


def test_dance_evaluation_scores_validation_clips(tmp_path, capsys):
    fields = {"style": "house", "bpm": 120, "split": "val"}
    rows = [dict(fields), dict(fields), fields | {"style": "tango"}, fields | {"split": "train"}]
    write_clips(tmp_path, rows, seconds=8)
    run_evaluation("dance", tmp_path)
    output = capsys.readouterr()
    tables = parse_tables(output.out)
    headings = ["DIVk", "DIVg", "BAS", "Jitter", "Beat lift"]
    assert_common_output(tables, tmp_path, headings, take_count=2)
    assert "Skipped 2.bvh: There is no style 'tango'" in output.err
    for table in tables.values():
        assert all(table[row][heading] > 0.05 for row in table for heading in headings)
        assert table[GENERATED]["Variety"] > table[REAL]["Variety"]


def test_text_evaluation_ranks_real_motion_above_shuffled(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(text_metrics, "STEP_COUNT", 60)
    captions = ["walks with the arms out", "marches forward", "strolls along", "walks normally"]
    write_clips(tmp_path, [{"captions": caption} for caption in captions], seconds=3)
    run_evaluation("text", tmp_path)
    output = capsys.readouterr()
    tables = parse_tables(output.out)
    headings = ["Top-1", "Top-2", "Top-3", "MM-Dist", "FID"]
    assert_common_output(tables, tmp_path, headings, take_count=4)
    assert "No clip is held out" in output.err
    for table in tables.values():
        assert table[REAL]["FID"] == pytest.approx(0, abs=1e-3)
        assert table[GENERATED]["FID"] > 0.01
        assert table[REAL]["Top-1"] > table["Real motion, shuffled"]["Top-1"]


def test_text_evaluation_refuses_a_single_caption(tmp_path):
    write_clips(tmp_path, [{"captions": "walks"}], seconds=1)
    with pytest.raises(SystemExit, match="at least 2 usable validation captions, not 1"):
        run_evaluation("text", tmp_path)


def test_gesture_evaluation_scores_clips_with_speech(tmp_path, capsys):
    fingerprints.write_speech(tmp_path / "speech.wav")
    rows = [{"audio": "speech.wav", "performer": "casual", "split": "val"}, {"label": "Beat"}]
    write_clips(tmp_path, rows)
    run_evaluation("gesture", tmp_path)
    tables = parse_tables(capsys.readouterr().out)
    assert_common_output(tables, tmp_path, ["FGD", "Diversity", "BeatAlign", "SRGR"], take_count=1)
    for table in tables.values():
        assert table[REAL]["FGD"] == pytest.approx(0, abs=1e-2)
        assert table[GENERATED]["FGD"] > 0.1
        assert table[GENERATED]["SRGR"] < table[REAL]["SRGR"] == 1


def test_evaluation_fails_if_every_clip_is_skipped(tmp_path):
    (tmp_path / "clips.jsonl").write_text(json.dumps({"file": "missing.bvh", "style": "house"}))
    with pytest.raises(SystemExit, match="None of the clips can be scored"):
        run_evaluation("dance", tmp_path)
    assert not (tmp_path / "sheet.png").exists()
