"""Section markers, groups of dancers and bulky bodies, as Blender plays them."""

from itertools import combinations

import bpy
import numpy as np
import pytest

from support import armatures, played, songs
from support.blender import api, import_add_on_module, set_frame
from support.directed import evaluate_joints

SECTION_FRAMES = 480
FRAMES = range(1, 360, 2)


@pytest.fixture
def form_path(tmp_path):
    synthesis = import_add_on_module("backend.audio.synthesis")
    return synthesis.write_wav(tmp_path / "form.wav", songs.synthesize_form(synthesis, "ABAB"))


def list_markers():
    return sorted((marker.frame, marker.name) for marker in bpy.context.scene.timeline_markers)


def evaluate_local_joints(rig, frames):
    positions = evaluate_joints(rig, frames)
    return positions - positions[:, played.metrics.HIPS].mean(1, keepdims=True)


def evaluate_sections(rig):
    """(sections, frames, joints, 3), away from the joins."""
    frames = np.arange(60, SECTION_FRAMES - 60, 12) + SECTION_FRAMES * np.arange(4)[:, None]
    return np.array([evaluate_local_joints(rig, row + 1) for row in frames])


def compute_distance(first, second):
    return np.linalg.norm(first - second, axis=-1).mean((-1, -2))


def test_sections_are_marked_rerolled_and_restyled(form_path, scene):
    rig = armatures.create_bare_mannequin()
    api.generate_dance(rig, form_path)
    assert not scene.timeline_markers
    before = evaluate_sections(rig)
    bpy.ops.mambo.mark_sections()
    frames, names = zip(*list_markers(), strict=True)
    assert frames == pytest.approx(1 + SECTION_FRAMES * np.arange(4), abs=1)
    assert names == ("section: Verse", "section: Chorus") * 2

    set_frame(700)
    bpy.ops.mambo.reroll_section()
    assert [name for _, name in list_markers()] == ["section: Verse", "section: Chorus #1"] * 2
    after = evaluate_sections(rig)
    changes = compute_distance(before, after)
    assert changes[::2].max() < 0.05 < 0.14 < changes[1::2].min()
    assert compute_distance(after[1], after[3]) < 0.05

    set_frame(100)
    bpy.ops.mambo.reroll_section(style="krump")
    assert list_markers()[0][1] == "section: Verse, krump"
    assert compute_distance(after, evaluate_sections(rig))[::2].min() > 0.14
    edited = list_markers()
    api.mark_sections(rig)
    assert list_markers() == edited


def test_failed_restyle_changes_nothing(write_song, scene):
    rig = armatures.create_bare_mannequin()
    (action,) = api.generate_dance(rig, write_song(6))
    scene.timeline_markers.new("Cut", frame=30)
    set_frame(40)
    with pytest.raises(api.MamboError, match="no style 'tango'"):
        api.reroll_section(rig, "tango")
    assert list_markers() == [(30, "Cut")]
    assert rig.animation_data.action == action


def create_group(count, **options):
    rigs = [armatures.create_bare_mannequin() for _ in range(count)]
    api.arrange_group(rigs, **options)
    return rigs


def test_wedge_has_its_lead_in_front():
    lead, *others = create_group(3, formation="wedge", spacing=2)
    for other in others:
        assert other.location.y > lead.location.y + 1
        assert (other.location - lead.location).length == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("group", ["unison", "mirrored", "varied", "canon"])
def test_dancers_keep_apart(write_song, group):
    rigs = create_group(3, formation="line", spacing=1.6)
    api.generate_dance(rigs, write_song(12), group=group)
    hips = [evaluate_joints(rig, FRAMES)[:, played.metrics.HIPS].mean(1) for rig in rigs]
    assert min(np.linalg.norm(a - b, axis=1).min() for a, b in combinations(hips, 2)) > 1


def test_unison_is_close_but_not_a_clone_and_a_member_is_reproduced(write_song):
    rigs = create_group(2)
    api.generate_dance(rigs, write_song(12))
    first, second = (evaluate_local_joints(rig, FRAMES) for rig in rigs)
    assert 0.01 < compute_distance(first, second) < 0.06
    api.reproduce(rigs[1])
    assert evaluate_local_joints(rigs[1], FRAMES) == pytest.approx(second, abs=1e-4)


def test_canon_follows_by_whole_beats(write_song):
    lead, follower = create_group(2)
    api.generate_dance([lead, follower], write_song(12, bpm=120), group="canon", canon_beats=3)
    frames = np.arange(30, 180, 2)
    expected = evaluate_local_joints(lead, frames)
    assert compute_distance(expected, evaluate_local_joints(follower, frames + 45)) < 0.06
    assert compute_distance(expected, evaluate_local_joints(follower, frames)) > 0.12


def test_canon_is_rejected_without_a_dance():
    with pytest.raises(api.MamboError, match="needs a dance"):
        api.generate_text(create_group(2), "waves", group="canon")


def find_lowest_point(objects, frames):
    heights = []
    for frame in frames:
        set_frame(frame)
        for obj in objects:
            evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
            matrix = np.array(evaluated.matrix_world)
            points = np.zeros(3 * len(evaluated.data.vertices), np.float32)
            evaluated.data.vertices.foreach_get("co", points)
            heights.append((points.reshape(-1, 3) @ matrix[2, :3] + matrix[2, 3]).min())
    return min(heights)


def test_huge_helmet_stays_above_the_floor(write_song):
    rig = api.add_mannequin()
    bone = rig.pose.bones[api.bone_map(rig)["head"]]
    bpy.ops.mesh.primitive_ico_sphere_add(radius=0.95, location=bone.tail)
    helmet = bpy.context.object
    matrix = helmet.matrix_world.copy()
    helmet.parent, helmet.parent_type, helmet.parent_bone = rig, "BONE", bone.name
    helmet.matrix_world = matrix
    song_path, frames = write_song(20), range(1, 600, 2)
    api.generate_dance(rig, song_path, style="break", contacts=False)
    assert find_lowest_point([helmet], frames) < -0.1
    set_frame(1)
    api.generate_dance(rig, song_path, style="break")
    assert find_lowest_point(rig.children, frames) > -0.03


def test_body_scaled_at_the_hips_stands_on_the_floor(write_song):
    rig = api.add_mannequin()
    rig.pose.bones[api.bone_map(rig)["hips"]].scale = (1.5,) * 3
    api.generate_dance(rig, write_song(6), style="krump")
    assert -0.03 < find_lowest_point(rig.children, range(1, 180, 2)) < 0.01
