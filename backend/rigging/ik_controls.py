"""Finds the controls of IK limbs: targets, poles, and the switches between IK and FK."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..motion import quaternions as quat
from ..motion.humanoid import LIMBS, SIDES
from ..motion.poses import Poses
from ..motion.quaternions import X, Z
from .anatomy import Anatomy
from .controls import Controls, JointBinding, Limb, PoleBinding
from .probing import Probe, ProbedMode, Response, matches_probe
from .rig import Basis, BoneConstraint

MAX_EFFECTOR_DISTANCE = 0.15  # from the wrist or ankle, in limb lengths
FOLD_FRACTION = 0.25  # of its length, by which a limb is folded to test its IK
MAX_IDLE_FRACTION = 0.2  # of that distance, which a limb that ignores its IK may move
MIN_FOLD_RADIANS = 0.5
MIN_SQUASH_PER_RADIAN = 1e-3


class IkChain(NamedTuple):
    constraint: BoneConstraint
    bones: list[int]  # from the top down
    effector: Array  # (3,), at rest
    joint: int  # the joint that the effector moves with
    limb: Limb | None  # None if the constraint only aims a bone
    control: int


def find_ik_chains(anatomy: Anatomy, mode: ProbedMode, bones: set[int]) -> list[IkChain]:
    """Return the IK constraints among `bones` that position a limb or aim a joint, even if off."""
    rig, body, chains = anatomy.rig, anatomy.body, []
    for owner in sorted(bones):
        for constraint in rig.bones[owner].constraints:
            if constraint.kind != "IK" or not (members := rig.get_ik_chain(owner, constraint)):
                continue
            effector = rig.bones[owner].tail if constraint.use_tail else rig.bones[owner].head
            limb = next((limb for limb in LIMBS if _ends_at(anatomy, limb, effector)), None)
            if len(members) < 2 and limb and anatomy.get_bone_index(limb[0]) != owner:
                limb = None
            joint = body.joints[limb[2]] if limb else anatomy.joints.get(owner, -1)
            if joint not in anatomy.main_joints:
                continue
            controls = list_carrying_controls(anatomy, mode, constraint.target)
            if controls:  # a limb's main control carries its pivots and foot roll
                control = controls[-1 if limb else 0]
                chains.append(IkChain(constraint, members, effector, joint, limb, control))
    return chains


def _ends_at(anatomy: Anatomy, limb: Limb, point: Array) -> bool:
    body = anatomy.body
    length = quat.norm(body.get_rest_offset(limb[0], limb[2]))
    return bool(quat.norm(point - body.get_rest_position(limb[2])) < MAX_EFFECTOR_DISTANCE * length)


def list_carrying_controls(anatomy: Anatomy, mode: ProbedMode, target: int) -> list[int]:
    """Return the controls that move `target`, but not the trunk or both sides, nearest first."""
    if anatomy.rig.bones[target].is_object:
        return [target]
    tops = [anatomy.get_bone_index(limb[0]) for limb in LIMBS]
    pairs = [
        [anatomy.get_bone_index(f"{side}_{part}") for side in SIDES] for part in ("hand", "foot")
    ]
    return [
        control
        for control in mode.shifts
        if mode.carries_bone(control, control)
        and mode.carries_bone(control, target)
        and not any(mode.carries_bone(control, top) for top in tops)
        and not any(all(mode.carries_bone(control, end) for end in pair) for pair in pairs)
    ]


class FoldTest:
    """Moves each limb's IK control toward the limb's top, to see whether the limb follows."""

    def __init__(self, anatomy: Anatomy, mode: ProbedMode, chains: list[IkChain]) -> None:
        self._anatomy, self.mode = anatomy, mode
        self._bases: dict[int, Basis] = {}
        self._shifts: dict[Limb, Array] = {}
        for chain in chains:
            if chain.limb and not anatomy.rig.bones[chain.control].is_object:
                shift = FOLD_FRACTION * anatomy.body.get_rest_offset(chain.limb[2], chain.limb[0])
                self._shifts[chain.limb] = shift
                self._bases[chain.control] = mode.create_shift(chain.control, shift)
        (self._response,) = mode.measure_responses([(self._bases, ())])
        self.states = self._classify_limbs(self._response)

    def _classify_limbs(self, response: Response) -> dict[Limb, bool]:
        """Return True for each limb that follows, False for each that stays, and omit the rest."""
        states = {}
        for limb, shift in self._shifts.items():
            displacement = response.displacements[self._anatomy.get_bone_index(limb[2])]
            follows = matches_probe(displacement, shift)
            if follows or quat.norm(displacement) < MAX_IDLE_FRACTION * quat.norm(shift):
                states[limb] = follows
        return states

    def find_mode_switches(self, switches: list[str]) -> list[str]:
        """Return those of `switches` that turn a limb's IK on or off, at most one for each limb."""
        limbs, result = set(self.states), []
        probes: list[Probe] = [(self._bases, [switch]) for switch in switches if limbs]
        for switch, response in zip(
            switches, self.mode.measure_responses(probes) if probes else (), strict=False
        ):
            states = self._classify_limbs(response)
            if flipped := {limb for limb in limbs if states.get(limb) is (not self.states[limb])}:
                limbs -= flipped
                result.append(switch)
        return result

    def _get_segments(self, limb: Limb) -> tuple[Array, Array]:
        """Return the limb's two segments (2, 3), in the neutral pose and folded."""
        bones = [self._anatomy.get_bone_index(role) for role in limb]
        neutral = np.diff(self.mode.heads[bones], axis=0)
        return neutral, neutral + np.diff(self._response.displacements[bones], axis=0)

    def measure_hinge(self, limb: Limb, top_bone: int) -> Array | None:
        """Return the rest axis about which IK bent `limb`, or None if it did not."""
        folded = self._get_segments(limb)[1]
        if _compute_angle(*folded) < MIN_FOLD_RADIANS:
            return None
        turn = quat.from_rotation_vector(self._response.rotations[top_bone])
        to_rest = quat.invert(quat.multiply(turn, self.mode.neutral_rotations[top_bone]))
        return quat.rotate(to_rest, quat.normalize(np.cross(folded[0], folded[1])))

    def measure_squash(self, limb: Limb) -> float:
        """Return the fraction by which IK shortens `limb`, per radian of bend."""
        neutral, folded = self._get_segments(limb)
        ratio = quat.norm(neutral).sum() / quat.norm(folded).sum()

        bend = _compute_angle(*folded) - _compute_angle(*neutral)
        return float(np.log(ratio) / bend) if bend > MIN_FOLD_RADIANS else 0.0


def bind_ik_chain(anatomy: Anatomy, controls: Controls, chain: IkChain, test: FoldTest) -> None:
    """Add the chain's target, pole and hinge to `controls`. In `test`, the chain should be on."""
    rig, body, limb, mode = anatomy.rig, anatomy.body, chain.limb, test.mode
    point, offset = chain.effector, quat.IDENTITY
    if not rig.bones[chain.control].is_object:
        bone, to_rest = anatomy.bones[chain.joint], quat.IDENTITY
        turn = mode.turns[chain.control].rotations
        if matches_probe(turn[bone], turn[chain.control]):
            to_rest = quat.invert(mode.neutral_rotations[bone])
        lever = mode.heads[chain.control] - mode.heads[chain.constraint.target]
        point = point + quat.rotate(to_rest, lever)
        offset = quat.multiply(to_rest, mode.neutral_rotations[chain.control])
    controls.bindings.setdefault(chain.control, JointBinding(chain.joint, point, offset))
    controls.targets.add(chain.control)
    if limb is None:
        return
    top_bone, lower_bone = rig.bones[chain.bones[0]], rig.bones[chain.bones[-1]]
    if lower_bone.hinge is not None:
        controls.hinges[limb] = quat.rotate(lower_bone.rotation, np.eye(3)[lower_bone.hinge])
    elif len(chain.bones) == 2 and chain.bones[1] not in anatomy.joints:
        # Nothing keys the lower bone, so the limb bends only as the solver likes.
        axis = test.measure_hinge(limb, chain.bones[0])
        if axis is not None:
            controls.hinges[limb] = axis
    pole, angle = chain.constraint.pole, chain.constraint.pole_angle
    pole_controls = list_carrying_controls(anatomy, mode, pole) if pole >= 0 else []
    if pole_controls and pole_controls[0] != chain.control:
        controls.poles[pole_controls[0]] = PoleBinding(
            joint=body.joints[limb[0]],
            end=body.joints[limb[2]],
            direction=quat.rotate(top_bone.rotation, X * np.cos(angle) + Z * np.sin(angle)),
        )
    # Without a pole, the rotation of the chain's top bone decides where the limb bends.
    is_top = quat.norm(top_bone.head - body.get_rest_position(limb[0])) < (
        MAX_EFFECTOR_DISTANCE * quat.norm(body.get_rest_offset(limb[0], limb[1]))
    )
    if is_top and chain.bones[0] in mode.turns and chain.bones[0] not in anatomy.joints:
        controls.bindings[chain.bones[0]] = JointBinding(body.joints[limb[0]])
        if (squash := test.measure_squash(limb)) > MIN_SQUASH_PER_RADIAN:
            controls.squashes[chain.bones[0]] = limb, squash


def compute_unsquash_scale(poses: Poses, limb: Limb, squash: float) -> Array:
    """Return the scale (frames, 3) that gives an IK limb the length of the FK limb."""
    top, middle, end = limb
    body = poses.body
    bend = _compute_angle(poses.get_bone_vector(top, middle), poses.get_bone_vector(middle, end))
    rest_bend = _compute_angle(body.get_rest_offset(top, middle), body.get_rest_offset(middle, end))
    return np.exp(squash * (bend - rest_bend))[:, None] * np.ones(3)


def _compute_angle(first: Array, second: Array) -> Array:
    return np.arccos(quat.dot(quat.normalize(first), quat.normalize(second)).clip(-1, 1))
