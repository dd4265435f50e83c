"""The gesture style of each synthetic speaker and each emotion. The numbers are model-written."""

from dataclasses import dataclass, field, replace
from typing import Self


@dataclass(frozen=True, kw_only=True)
class _Offsets:
    def add_scaled(self, other: Self, scale: float) -> Self:
        """Return `self + scale * other`."""
        changes = vars(other)
        return replace(self, **{name: x + scale * changes[name] for name, x in vars(self).items()})


@dataclass(frozen=True, kw_only=True)
class StyleParameters(_Offsets):
    """Changes to the captured gestures, where 0.1 is 10% more."""

    tempo: float = 0
    size: float = 0
    attack: float = 0  # how abruptly a stroke ends
    wind_up: float = 0  # of the elbow. Below -1 the stroke goes up instead of down.
    stroke_rate: float = 0
    hand_lift: float = 0  # of the distance from the rest pose
    sway: float = 0  # of the changes of stance
    nod: float = 0  # a listener's
    dissent: float = 0  # the probability that a listener shakes the head instead


@dataclass(frozen=True, kw_only=True)
class BodyPose(_Offsets):
    """Angles, in degrees."""

    forward_lean: float = 0
    head_pitch: float = 0
    head_roll: float = 0
    head_yaw: float = 0
    shrug: float = 0
    elbow_spread: float = 0
    finger_curl: float = 0  # of each finger joint
    dip: float = 0  # of the knees, in units of `stance.KNEE_DIP`


@dataclass(frozen=True, kw_only=True)
class GestureStyle:
    parameters: StyleParameters = field(default_factory=StyleParameters)
    posture: BodyPose = field(default_factory=BodyPose)
    accent: BodyPose = field(default_factory=BodyPose)  # what the body does on a stressed syllable
    extra_beat_kinds: tuple[str, ...] = ()  # stroke kinds also used as beats; repeats add weight
    performers: tuple[str, ...] = ()  # whose captured motion is preferred
    acted_emotion: str = "neutral"  # whose captured strokes and passages are used
    two_hand_weight: float = 2


SPEAKER_STYLES = {
    "casual": GestureStyle(
        parameters=StyleParameters(size=0.05, hand_lift=0.04, sway=0.1),
        accent=BodyPose(head_pitch=3.5, forward_lean=0.8, shrug=1, dip=0.4),
        extra_beat_kinds=("offer",),
        performers=("brad", "rocketbox_m"),
    ),
    "formal": GestureStyle(
        parameters=StyleParameters(stroke_rate=-0.02, hand_lift=0.04, nod=-0.2),
        posture=BodyPose(forward_lean=-2, head_pitch=-1),
        accent=BodyPose(head_pitch=3, forward_lean=0.8, shrug=0.5, dip=0.3),
        extra_beat_kinds=("chop",),
        performers=("male", "overte"),
    ),
    "lively": GestureStyle(
        parameters=StyleParameters(
            tempo=0.1, size=0.1, stroke_rate=0.1, hand_lift=0.03, sway=0.1, nod=0.3
        ),
        posture=BodyPose(elbow_spread=3),
        accent=BodyPose(head_pitch=4.5, forward_lean=0.8, shrug=1.5, dip=0.6),
        extra_beat_kinds=("however",),
        performers=("female", "rocketbox_f"),
    ),
    "storyteller": GestureStyle(
        parameters=StyleParameters(stroke_rate=0.1, sway=0.1, nod=0.2),
        posture=BodyPose(forward_lean=2),
        accent=BodyPose(head_pitch=4, forward_lean=1, shrug=1, dip=0.4),
        performers=("scott",),
    ),
}
# The library has no acted disgust, sadness or surprise.
EMOTION_STYLES = {
    "neutral": GestureStyle(),
    "anger": GestureStyle(
        parameters=StyleParameters(
            tempo=0.12, size=0.1, attack=0.1, wind_up=0.1, stroke_rate=0.15, dissent=0.8
        ),
        posture=BodyPose(forward_lean=6, head_pitch=1, shrug=3, elbow_spread=4, finger_curl=14),
        accent=BodyPose(forward_lean=2, head_pitch=-1),
        extra_beat_kinds=("chop", "chop"),
        acted_emotion="anger",
    ),
    "happiness": GestureStyle(
        parameters=StyleParameters(
            tempo=0.05, size=0.1, wind_up=-0.3, stroke_rate=0.1, hand_lift=0.03, sway=0.1, nod=0.3
        ),
        posture=BodyPose(
            forward_lean=-2, head_pitch=-6, head_roll=4, elbow_spread=7, finger_curl=-5
        ),
        accent=BodyPose(head_pitch=-1, head_roll=3, forward_lean=-0.8, dip=0.7),
        extra_beat_kinds=("all",),
        acted_emotion="happiness",
        two_hand_weight=4,
    ),
    "fear": GestureStyle(
        parameters=StyleParameters(
            tempo=0.15, size=-0.25, wind_up=-0.3, stroke_rate=0.1, hand_lift=0.16, dissent=0.4
        ),
        posture=BodyPose(forward_lean=5, head_pitch=3, shrug=12, elbow_spread=-12, finger_curl=8),
        accent=BodyPose(head_pitch=-2, head_yaw=4, forward_lean=-1.5, shrug=2),
        extra_beat_kinds=("stop",),
        acted_emotion="fear",
        two_hand_weight=3,
    ),
    "disgust": GestureStyle(
        parameters=StyleParameters(attack=0.1, wind_up=-0.4, stroke_rate=-0.1, dissent=0.9),
        posture=BodyPose(
            forward_lean=-8, head_pitch=9, head_yaw=13, shrug=4, elbow_spread=-4, finger_curl=5
        ),
        accent=BodyPose(head_pitch=-2, head_yaw=5, forward_lean=-2),
        extra_beat_kinds=("stop", "stop", "no", "no", "however"),
        acted_emotion="anger",
        two_hand_weight=0.4,
    ),
    "sadness": GestureStyle(
        parameters=StyleParameters(
            tempo=-0.25,
            size=-0.2,
            attack=-0.15,
            wind_up=-0.5,
            stroke_rate=-0.15,
            hand_lift=-0.17,
            sway=-0.2,
            nod=-0.3,
            dissent=0.3,
        ),
        posture=BodyPose(forward_lean=9, head_pitch=11, shrug=-4, elbow_spread=4, finger_curl=3),
        accent=BodyPose(head_pitch=-2, head_yaw=-2.5, forward_lean=-0.5, dip=-0.3),
        extra_beat_kinds=("offer", "offer", "doubt"),
        two_hand_weight=2,
    ),
    "contempt": GestureStyle(
        parameters=StyleParameters(
            size=0.1, wind_up=-0.1, stroke_rate=-0.06, sway=0.15, nod=-0.4, dissent=0.6
        ),
        posture=BodyPose(forward_lean=-4, head_pitch=-10, head_roll=-7),
        accent=BodyPose(head_pitch=-6, head_roll=-2.5, forward_lean=-1, dip=-0.2),
        extra_beat_kinds=("however", "however"),
        acted_emotion="contempt",
        two_hand_weight=0.15,
    ),
    "surprise": GestureStyle(
        parameters=StyleParameters(
            tempo=0.12, size=0.05, attack=0.2, wind_up=-1.7, stroke_rate=-0.05, hand_lift=0.12
        ),
        posture=BodyPose(forward_lean=-7, head_pitch=1, shrug=8, elbow_spread=4, finger_curl=-12),
        accent=BodyPose(head_pitch=-5, forward_lean=-2, shrug=3, dip=-0.3),
        extra_beat_kinds=("all", "all", "doubt"),
        acted_emotion="happiness",
        two_hand_weight=10,
    ),
}


def combine_styles(speaker: GestureStyle, emotion: GestureStyle, strength: float) -> GestureStyle:
    """Below half `strength`, the captured motion is the speaker's."""
    dominant = emotion if strength >= 0.5 else speaker
    return replace(
        speaker,
        parameters=speaker.parameters.add_scaled(emotion.parameters, strength),
        posture=speaker.posture.add_scaled(emotion.posture, strength),
        accent=speaker.accent.add_scaled(emotion.accent, strength),
        extra_beat_kinds=speaker.extra_beat_kinds + emotion.extra_beat_kinds * round(2 * strength),
        acted_emotion=dominant.acted_emotion,
        two_hand_weight=dominant.two_hand_weight,
    )


def get_speaker_name(performer: str) -> str:
    """Return the synthetic speaker that is built from `performer`, or else `performer`."""
    for name, style in SPEAKER_STYLES.items():
        if performer in style.performers:
            return name
    return performer
