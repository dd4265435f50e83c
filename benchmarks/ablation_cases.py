"""The fixed takes of the post-process ablation, and their playback on a character.

The character is a skeleton with plain FK bones, so that no Blender is needed. `play_take` runs the
steps that Blender runs between a take and its keys.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from support import source, speech  # noqa: F401  # isort: skip

import numpy as np

from mambo.backend.audio import synthesis
from mambo.backend.audio.segments import AudioSegment
from mambo.backend.constraints.motion_constraints import MotionConstraints
from mambo.backend.dance.request import DanceOptions
from mambo.backend.gesture.request import GestureOptions
from mambo.backend.inference import timeline
from mambo.backend.inference.generator import MotionGenerator
from mambo.backend.inference.timeline_request import TimelineBlock, TimelineRequest
from mambo.backend.motion.bodies import SMPL
from mambo.backend.motion.edits import BLEND_SECONDS
from mambo.backend.motion.humanoid import SIDES, Humanoid
from mambo.backend.motion.poses import Poses
from mambo.backend.motion.retarget import retarget
from mambo.backend.motion.skeleton import Motion
from mambo.backend.pipeline.request import GenerationRequest
from mambo.backend.postprocess import loops, stage
from mambo.backend.postprocess.collisions import CollisionVolume
from mambo.backend.postprocess.take import Take
from mambo.backend.rigging import splicing
from mambo.backend.rigging.tracks import ChannelTrack
from mambo.backend.text.request import TextOptions

FPS = 30
SECONDS = 8
LOOP_MARGIN_FRAMES = 2 * FPS
KEYFRAMES = np.array([0, 54, 119, 169, 234])
REDO_RANGE = (70, 170)
WINDOW_SEAM = tuple(range(207, 219))  # about where the second window of a 13 s prompt starts
ROUTE = np.array([0, 2.5 + 0.5j, 4 + 3j, 3 + 5j])  # corners on the floor, as z + ix
# The character's bone lengths relative to the text model's, by the joint at each bone's end.
BONE_SCALES = {"thigh": 1.2, "shin": 1.07, "foot": 0.93, "forearm": 0.93, "hand": 0.93}
MESH_SCALE = 1.15  # of the character's collision volumes, relative to the standard ones


def _create_character() -> Humanoid:
    offsets = SMPL.skeleton.offsets.copy()
    for part, scale in BONE_SCALES.items():
        offsets[[SMPL.joints[f"{side}_{part}"] for side in SIDES]] *= scale
    return Humanoid(replace(SMPL.skeleton, offsets=offsets), SMPL.joints)


CHARACTER = _create_character()


@dataclass(frozen=True, eq=False, kw_only=True)
class Case:
    name: str
    request: GenerationRequest | TimelineRequest
    has_mesh: bool = True  # without one, the rig supplies no collision volumes
    seam_frames: tuple[int, ...] = ()  # at which generated motion meets other motion

    @property
    def constraints(self) -> MotionConstraints:
        if isinstance(self.request, TimelineRequest):
            return MotionConstraints()
        return self.request.constraints

    @property
    def volumes(self) -> tuple[CollisionVolume, ...]:
        """The trunk and head that the hands must stay outside, whether or not there is a mesh."""
        scale = MESH_SCALE if self.has_mesh else 1
        return tuple(
            CollisionVolume(CHARACTER.joints[role], np.array(center), scale * np.array(radii))
            for role, center, radii in stage.STANDARD_VOLUMES
        )


def generate_take(case: Case) -> Take:
    if isinstance(case.request, TimelineRequest):
        timeline._previous_takes.clear()
        return timeline.TimelineGenerator(MotionGenerator(), case.request).generate()
    return MotionGenerator().generate(case.request)


def play_take(case: Case, take: Take) -> Poses:
    """The final poses on CHARACTER."""
    constraints = case.constraints
    keyframes = constraints.keyframes - take.start_frame
    source_poses = take.poses
    if constraints.loop:
        source_poses = loops.extend_loop(take.poses, LOOP_MARGIN_FRAMES)
    context = stage.ContactContext(
        source=source_poses,
        volumes=case.volumes if case.has_mesh else (),
        keyframes=keyframes,
    )
    poses = stage.apply_contact_steps(retarget(source_poses, CHARACTER), context)
    if constraints.loop:
        poses = poses.select_frames(slice(LOOP_MARGIN_FRAMES, -LOOP_MARGIN_FRAMES))
    motion = poses.to_motion()
    if len(keyframes):
        motion = _splice_channels(motion, constraints.poses.to_motion(), keyframes)
    return Poses.from_motion(motion, CHARACTER)


def _splice_channels(motion: Motion, key_motion: Motion, keyframes: np.ndarray) -> Motion:
    def splice_channel(channel: str, values: np.ndarray, key_values: np.ndarray) -> np.ndarray:
        track = ChannelTrack(0, channel, np.arange(len(values)), values)
        return splicing.blend_track_to_keyframes(
            track, "QUATERNION", key_values, keyframes, len(values), BLEND_SECONDS * FPS
        ).values

    rotations = [
        splice_channel("rotation_quaternion", values, key_motion.rotations[:, joint])
        for joint, values in enumerate(motion.rotations.swapaxes(0, 1))
    ]
    location = splice_channel("location", motion.translations[0], key_motion.translations[0])
    return replace(motion, rotations=np.stack(rotations, axis=1), translations={0: location})


def create_cases(audio_directory: Path, seed: int) -> list[Case]:
    """Writes the audio, and generates the takes from which key poses are copied."""
    tune = synthesis.synthesize_tune(synthesis.compute_beat_times([(112, SECONDS)]))
    line = speech.synthesize_speech(speech.SENTENCE * 2)[: SECONDS * synthesis.SAMPLE_RATE]
    song = (AudioSegment(str(synthesis.write_wav(audio_directory / "song.wav", tune))),)
    voice = (AudioSegment(str(synthesis.write_wav(audio_directory / "voice.wav", line))),)

    def request_dance(style: str) -> GenerationRequest:
        return GenerationRequest(options=DanceOptions(style=style, seed=seed), audio=song)

    def request_text(prompt: str, seconds: float = SECONDS) -> GenerationRequest:
        return GenerationRequest(options=TextOptions(prompt=prompt, seconds=seconds, seed=seed))

    def request_speech(emotion: str, speaker: str = "", strength: float = 1) -> GenerationRequest:
        options = GestureOptions(emotion=emotion, speaker=speaker, strength=strength, seed=seed)
        return GenerationRequest(options=options, audio=voice)

    dance, walk, gesture = request_dance("house"), request_text("walks"), request_speech("anger")
    floor_prompts = ("lies down on the floor", "kneels", "crawls", "sits on the floor")
    cases = [
        Case(name="dance, house", request=dance),
        Case(name="dance, break", request=request_dance("break")),
        _constrain(dance, "dance, hold", holds=((100, 1.0),)),
        _constrain(dance, "dance, facing", target=np.array([3j]), target_frames=np.array([0])),
        Case(name="text, walks", request=walk),
        Case(name="text, two windows", request=request_text("jogs", 13), seam_frames=WINDOW_SEAM),
        Case(name="text, jumps", request=request_text("jumps up and down", 4)),
        *(Case(name=f"text, {text}", request=request_text(text, 6)) for text in floor_prompts),
        _constrain(request_text("runs", 2), "text, loop at 3 m/s", loop=True, speed=3.0),
        Case(name="speech, anger", request=gesture),
        *(
            Case(
                name=f"speech, {emotion}, no mesh",
                request=request_speech(emotion, "lively", 1.5),
                has_mesh=False,
            )
            for emotion in ("happiness", "contempt")
        ),
    ]
    corners = np.arange(len(ROUTE))
    path = np.interp(np.linspace(0, corners[-1], 200), corners, ROUTE)
    for task, request in (("dance", dance), ("text", walk), ("speech", gesture)):
        cases += [
            _constrain(request, f"{task}, path", path=path),
            _constrain(request, f"{task}, loop", loop=True),
            *_create_keyed_cases(task, request, request),
        ]
    cases += _create_keyed_cases("walking speech", gesture, walk)
    cases.append(_create_timeline_case([request_text("walks", 4), gesture, dance]))
    return cases


def _constrain(request: GenerationRequest, name: str, **constraints: object) -> Case:
    return Case(name=name, request=replace(request, constraints=MotionConstraints(**constraints)))


def _create_keyed_cases(
    name: str, request: GenerationRequest, key_request: GenerationRequest
) -> list[Case]:
    """Key poses and a redone range, both copied from a take of `key_request` with another seed."""
    key_options = replace(key_request.options, seed=key_request.options.seed + 1000)
    key_case = Case(name=name, request=replace(key_request, options=key_options))
    poses = play_take(key_case, generate_take(key_case))
    first, last = REDO_RANGE
    context_frames = np.r_[first - FPS : first + 1, last : last + FPS + 1]

    def keep_poses(frames: np.ndarray) -> dict[str, object]:
        return {"poses": poses.select_frames(frames), "pose_frames": frames, "keyframes": frames}

    keyed = _constrain(request, f"{name}, key poses", **keep_poses(KEYFRAMES))
    redone = _constrain(
        request, f"{name}, redo", first_frame=first, last_frame=last, **keep_poses(context_frames)
    )
    return [
        replace(keyed, seam_frames=tuple(KEYFRAMES[1:-1])),
        replace(redone, seam_frames=REDO_RANGE),
    ]


def _create_timeline_case(requests: list[GenerationRequest]) -> Case:
    """Four seconds of each request, end to end."""
    frame_count = 4 * FPS
    constraints = MotionConstraints(last_frame=frame_count - 1)
    blocks = tuple(
        TimelineBlock(
            request=replace(request, constraints=constraints), origin_frame=index * frame_count
        )
        for index, request in enumerate(requests)
    )
    trim = round(timeline.MAX_JOIN_SECONDS * FPS)
    seams = np.add.outer([block.origin_frame for block in blocks[1:]], [-trim - 1, trim])
    request = TimelineRequest(blocks=blocks, fps=FPS)
    return Case(name="timeline", request=request, seam_frames=tuple(seams.ravel()))
