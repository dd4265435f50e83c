"""A tiny model with named actions, trained from a clip folder by the command line."""

import json
import tomllib
from dataclasses import replace

import numpy as np
import pytest

from mambo.backend.cli.main import main
from mambo.backend.constraints.motion_constraints import MotionConstraints
from mambo.backend.datasets.clips import read_clips
from mambo.backend.diffusion.smooth_root import WRISTS, SmoothRootEncoding
from mambo.backend.inference.generator import MotionGenerator
from mambo.backend.motion import filters
from mambo.backend.motion.finger_curls import SMPL_WITH_FINGERS
from mambo.backend.motion.heading import compute_heading
from mambo.backend.pipeline.request import GenerationRequest
from mambo.backend.reporting import ignore_progress
from mambo.backend.settings import RuntimeSettings
from mambo.backend.text.config import CONFIGS
from mambo.backend.text.model import TextModel
from mambo.backend.text.request import TextOptions
from mambo.backend.training.distributed import DistributedContext
from mambo.backend.training.frozen_weights import FrozenWeights
from mambo.backend.training.recipe import Stage
from mambo.backend.training.request import TrainingRequest
from mambo.backend.training.run import train_model
from mambo.backend.training.task import TrainingTask
from mambo.backend.training.text.action_composer import ActionComposer
from mambo.backend.training.text.action_dataset import ActionDataset
from mambo.backend.training.text.action_measurements import describe_action
from mambo.backend.training.text.action_segments import ActionSegment
from mambo.backend.training.text.authored_poses import AUTHORED_POSES
from mambo.backend.training.text.catalog import load_catalog
from mambo.backend.training.text.classifier_training import sample_labelled_captions
from mambo.backend.training.text.cleaning import repair_clip
from mambo.backend.training.text.recipes import RECIPES
from mambo.backend.training.trainer import Trainer
from mambo.backend.weights.model_file import read_model_info
from support import walk
from support.source import ROOT

FPS = 30
CARD_PATH = ROOT / "backend" / "weights" / "cards" / "text.toml"
CLIPS = {
    "walk neutral": {"source": "rocketbox", "speed": 100},
    "walk backwards": {"source": "accad", "speed": -70},
    "idle neutral 01": {"source": "rocketbox", "speed": 0},
    "turn left 90": {"source": "rocketbox", "speed": 0, "spin": 45, "seconds": 2},
}


def write_clip_folder(directory, labels):
    directory.mkdir()
    rows = []
    for label in labels:
        options = {"seconds": 5, "arms": 85} | CLIPS[label]
        rows.append({"file": f"{label}.bvh", "label": label, "source": options.pop("source")})
        walk.write_bvh(directory / rows[-1]["file"], **options)
    (directory / "clips.jsonl").write_text("\n".join(map(json.dumps, rows)))


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("actions")
    write_clip_folder(directory / "gaits", list(CLIPS)[:2])
    write_clip_folder(directory / "standing", list(CLIPS)[2:])
    config = CONFIGS["shipped"]
    denoiser = replace(
        config.denoiser, width=64, blocks=(1, 1, 1), spatial=32, frequency=16, text_width=32
    )
    recipe = replace(
        RECIPES["actions"], epochs=60, stages=(Stage(end_fraction=1, frame_count=48, batch_size=8),)
    )
    path = directory / "model.safetensors"
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setitem(CONFIGS, "shipped", replace(config, denoiser=denoiser))
        monkeypatch.setitem(RECIPES, "actions", recipe)
        main(["train", "text", str(directory), "-o", str(path), "--card", str(CARD_PATH)])
    return path


def generate_poses(model_path, prompt, seconds=5, **constraints):
    options = TextOptions(prompt=prompt, seconds=seconds, model=str(model_path))
    request = GenerationRequest(
        options=options, fps=FPS, constraints=MotionConstraints(**constraints)
    )
    return MotionGenerator().generate(request).poses


def compute_travel(poses):
    return complex(filters.to_floor(poses.pelvis[-1] - poses.pelvis[0]))


def test_the_model_knows_the_actions_of_every_clip_folder(model_path):
    names = {action["name"] for action in read_model_info(model_path, "text").config["actions"]}
    assert names == {
        "walks",
        "walks backward",
        "stands",
        "turns",
        "holds still",
        "marches in place",
    }


def test_prompts_select_their_actions(model_path):
    forward, backward = (
        compute_travel(generate_poses(model_path, prompt)).real
        for prompt in ("the guard walks on", "backs away")
    )
    assert backward < -0.5 and forward > 0.5


def test_a_stated_speed_is_exact_over_several_windows(model_path):
    poses = generate_poses(model_path, "walks at 1.5 m/s", seconds=12)
    assert compute_travel(poses) == pytest.approx(18, abs=0.3)


def test_a_stated_angle_is_exact(model_path):
    heading = compute_heading(generate_poses(model_path, "turns 120 degrees to the right"))
    assert np.degrees(heading[-1] - heading[0]) == pytest.approx(-120, abs=10)


def test_a_path_is_followed(model_path):
    path = 3 * np.exp(1j * np.linspace(0, np.pi / 2, 50))
    poses = generate_poses(model_path, "walks", path=path)
    assert filters.to_floor(poses.pelvis[[0, -1]]) == pytest.approx(path[[0, -1]], abs=0.2)


def test_key_poses_are_reached(model_path):
    keys = generate_poses(model_path, "walks 3 m").select_frames([0, 100])
    frames = np.array([0, 120])
    poses = generate_poses(model_path, "walks", poses=keys, pose_frames=frames, keyframes=frames)
    assert poses.pelvis[frames] == pytest.approx(keys.pelvis, abs=0.01)


def test_only_the_network_is_optimized_so_that_several_processes_can_train(model_path, tmp_path):
    """DistributedDataParallel fails on a parameter that requires a gradient and gets none."""
    model = TextModel.load(model_path)
    example = np.tile(model.mean.numpy(), (48, 1)), np.zeros((1, model.script_channels), "f2")
    task = TrainingTask(
        model=model,
        create_info=model.create_info,
        recipe=RECIPES["actions"],
        sample_example=lambda _rng, frame_count: (example[0][[0] * frame_count], example[1]),
        frame_count=48,
        validation=None,
        trained_styles=[],
    )
    Trainer(
        task,
        output_path=tmp_path / "model.safetensors",
        card={},
        frozen_weights=FrozenWeights(),
        seed=0,
        device="cpu",
        distributed=DistributedContext(),
    )
    optimized = {name.split(".")[0] for name, p in model.named_parameters() if p.requires_grad}
    assert optimized == {"network"}


def test_info_lists_the_actions_by_name(model_path, capsys):
    main(["info", "--model", str(model_path)])
    assert "walks backward" in json.loads(capsys.readouterr().out)["config"]["actions"]


def test_the_card_holds_the_given_credits(model_path):
    card = read_model_info(model_path, "text").card
    assert card.pop("training")["steps"] > 0
    assert card == tomllib.loads(CARD_PATH.read_text("utf-8"))


def test_a_taught_action_is_learned_and_the_others_are_kept(model_path, tmp_path, monkeypatch):
    caption = "glides (2x), then | more*"  # none of it is syntax
    walk.write_bvh(tmp_path / "glide.bvh", seconds=5, speed=60, arms=-60)
    stages = (Stage(end_fraction=1, frame_count=48, batch_size=32),)
    recipe = replace(RECIPES["actions"], epochs=200, learning_rate=9e-3, stages=stages)
    monkeypatch.setitem(RECIPES, "actions", recipe)
    taught_path = tmp_path / "taught.safetensors"
    request = TrainingRequest(
        task="text",
        clip_directory=tmp_path,
        output=taught_path,
        start_model=model_path,
        name=caption,
    )
    train_model(request, RuntimeSettings(), ignore_progress)

    def compute_hand_lift(poses):
        positions, joints = poses.compute_positions(), poses.body.joints
        return (positions[joints["left_hand"]] - positions[joints["neck"]])[:, 1].mean()

    assert compute_hand_lift(generate_poses(taught_path, caption)) > 0.1
    backward = generate_poses(taught_path, "backs away")
    assert compute_hand_lift(backward) < -0.2
    assert compute_travel(backward).real < -0.5


def test_a_pinned_hand_does_what_the_conditioning_does_not_predict(tmp_path):
    encoding = SmoothRootEncoding(SMPL_WITH_FINGERS)
    entries = [entry for entry in load_catalog() if entry.name in ("holds still", "surrenders")]
    for name, arms in (("lowered", 85), ("raised", -60)):
        walk.write_bvh(tmp_path / f"{name}.bvh", seconds=4, speed=0, arms=arms)
    lowered, raised = (
        encoding.encode(repair_clip(clip, encoding.body, FPS)[0]).astype(np.float32)
        for clip in read_clips(tmp_path)
    )
    segments = [[], [ActionSegment(features=raised, start=0, end=len(raised), source="test")]]
    entries.sort(key=lambda entry: entry.name)
    actions = [describe_action(e, group) for e, group in zip(entries, segments, strict=True)]
    composer = ActionComposer(entries, actions, segments, encoding)
    dataset = ActionDataset(composer, tuple(actions), [], {}, encoding, 1)
    mask = np.zeros((len(lowered), len(encoding.groups)), bool)
    mask[60, encoding.groups.index("right_hand_position")] = True

    outcomes = set()
    for seed in range(20):
        rng = np.random.default_rng(seed)
        features, conditioning = dataset.adapt_to_mask(rng, lowered, np.ones((1, 1)), mask)
        lift = (features - lowered)[:, WRISTS][:, 4]
        assert abs(lift[0]) < 0.01
        outcomes.add((bool(lift[60] > 0.5), bool(conditioning.any())))
    assert outcomes == {(True, True), (False, True), (False, False)}


def test_the_catalog_is_consistent():
    entries = load_catalog()
    names = [entry.name for entry in entries]
    assert len(set(names)) == len(names)
    assert {entry.clips["authored"] for entry in entries if "authored" in entry.clips} == set(
        AUTHORED_POSES
    )
    assert {entry.at_speed for entry in entries} <= {"", *names}
    unexpanded = [
        text for text, _ in sample_labelled_captions(list(entries)) if set(text) & set("(|)*%$")
    ]
    assert not unexpanded
