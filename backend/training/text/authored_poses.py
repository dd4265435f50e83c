"""Model-written key poses for common gestures that no clip shows.

Positions are of the right wrist on a standing standard body, in centimetres: outward from the
midline, up from the floor, and forward. Directions are sums of the letters U, D, F, B, I and O:
up, down, forward, back, inward and outward.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class ArmKey:
    seconds: float  # to reach this key from the previous one
    wrist: tuple[float, float, float]
    fingers: str  # the direction in which the hand points
    palm: str
    shape: str = "relaxed"


@dataclass(frozen=True, kw_only=True)
class AuthoredPose:
    keys: tuple[ArmKey, ...] = ()  # none leaves the arms as they were captured
    both_arms: bool = False
    left_keys: tuple[ArmKey, ...] = ()  # if the left arm differs; they have the times of `keys`
    seconds: float = 1.0  # for which a pose with no `keys` is held
    repeats: bool = False  # the keys cycle; otherwise the body returns to rest after them
    elbow: str = "DDO"  # the direction in which the elbow points
    anchor: str = "chest"  # the joint that carries the wrist positions
    lean: float = 0.0  # degrees forward, over the spine
    nod: float = 0.0  # degrees down, of the head
    period: float = 0.0  # seconds in which the body swings through its bend and the opposite
    turn: float = 0.0  # degrees to the right, of the head
    twist: float = 0.0  # degrees to the right, over the spine
    tilt: float = 0.0  # degrees sideways to the right, over the spine
    crouch: float = 0.0  # centimetres that the hips drop
    recoil: float = 0.0  # centimetres that the hips move back
    attack_seconds: float = 0.5  # from rest to the first key


def _hold(*keys: ArmKey, **details: object) -> AuthoredPose:
    return AuthoredPose(keys=keys, repeats=True, **details)  # type: ignore[arg-type]


def _play(*keys: ArmKey, **details: object) -> AuthoredPose:
    return AuthoredPose(keys=keys, **details)  # type: ignore[arg-type]


def _alternate(*keys: ArmKey, **details: object) -> AuthoredPose:
    """The left arm is half a cycle behind the right."""
    half = len(keys) // 2
    return _hold(*keys, left_keys=keys[half:] + keys[:half], **details)


K = ArmKey
# fmt: off
AUTHORED_POSES = {
    "wave": _hold(K(0.28, (47, 167, 17), "UUO", "F", "open"), K(0.28, (27, 171, 19), "UUI", "F", "open"), elbow="ODD"),
    "nod": _hold(nod=14, lean=2, period=0.65),
    "head shake": _hold(turn=27, twist=2, period=0.7),
    "salute": _play(K(0, (21, 166, 14), "IIUF", "DF", "open"), K(1.1, (21, 166, 14), "IIUF", "DF", "open"), anchor="head", elbow="OOOF", attack_seconds=0.4),
    "clap": _hold(K(0.2, (17, 124, 28), "FFU", "I", "open"), K(0.2, (3.5, 125, 30), "FFU", "I", "open"), both_arms=True),
    "cover face": _hold(K(0.25, (5, 155, 16), "U", "B"), K(0.25, (5, 154, 16), "U", "B"), both_arms=True, anchor="head", elbow="DDDF", lean=12, nod=25),
    "hands on hips": _hold(K(1, (21, 105, 0), "FDI", "I", "open"), both_arms=True, anchor="hips", elbow="OOB"),
    "hands behind back": _hold(K(1, (6, 100, -17), "DII", "B", "grip"), both_arms=True, anchor="hips", elbow="OB"),
    "hands in pockets": _hold(K(1, (17, 96, 7), "DDF", "IB"), both_arms=True, anchor="hips", elbow="OBB"),
    "surrender": _hold(K(1, (37, 168, 10), "U", "F", "open"), both_arms=True, elbow="ODD"),
    "hands on head": _hold(K(1, (12, 178, 0), "IIU", "DI"), both_arms=True, anchor="head", elbow="OOF", nod=8),
    "cover ears": _hold(K(1, (12, 160, 6), "UUB", "I", "open"), both_arms=True, anchor="head", elbow="DFO", lean=6, nod=12),
    "facepalm": _play(K(0, (4, 158, 16), "UUI", "B", "open"), K(1.2, (4, 157, 16), "UUI", "B"), anchor="head", elbow="DDF", lean=5, nod=22),
    "shield eyes": _hold(K(1, (11, 173, 14), "IIF", "D", "open"), anchor="head", elbow="OOF", lean=5, nod=-5),
    "check watch": _play(K(0, (1, 129, 30), "IIF", "D", "grip"), K(1.1, (1, 130, 29), "IIF", "D", "grip"), elbow="OOD", nod=28),
    "beckon": _hold(K(0.35, (20, 130, 43), "FFU", "U", "open"), K(0.35, (18, 143, 24), "UUB", "B", "claw")),
    "stop": _play(K(0, (19, 148, 47), "U", "F", "open"), K(1.2, (19, 148, 48), "U", "F", "open")),
    "handshake": _play(K(0, (6, 113, 36), "F", "I", "open"), *[K(0.2, (6, 113 + 5 * (-1) ** n, 37), "F", "I", "grip") for n in range(6)], lean=6),
    "high five": _play(K(0, (25, 172, 12), "U", "F", "open"), K(0.2, (16, 182, 32), "U", "F", "open"), K(0.25, (18, 176, 28), "U", "F", "open")),
    "blow kiss": _play(K(0, (3, 150, 17), "U", "B", "open"), K(0.35, (3, 150, 17), "U", "B", "open"), K(0.45, (18, 143, 47), "F", "U", "open"), K(0.3, (20, 142, 48), "F", "U", "open")),
    "shiver": _hold(K(0.13, (-8, 130, 15), "IIBU", "B"), K(0.13, (-9, 127, 16), "IIBU", "B"), both_arms=True, elbow="DDFO", lean=14, nod=12, crouch=3),
    "clutch stomach": _hold(K(0.8, (7, 110, 14), "II", "B", "claw"), K(0.8, (7, 111, 14), "II", "B", "claw"), both_arms=True, elbow="OOD", lean=35, nod=10, crouch=7, recoil=6),
    "cower": _hold(K(0.2, (9, 170, 17), "UI", "B", "claw"), K(0.2, (9, 171, 17), "UI", "B", "claw"), both_arms=True, anchor="head", elbow="FFD", lean=35, nod=22, crouch=27, recoil=12),
    "hands on knees": _hold(K(0.5, (14, 59, 12), "DDI", "B"), K(0.5, (14, 60, 12), "DDI", "B"), both_arms=True, anchor="floor", elbow="OB", lean=68, nod=-15, crouch=11, recoil=17),
    "pray": _hold(K(1, (3, 133, 22), "UUF", "I", "open"), both_arms=True, nod=20),
    "flex": _hold(K(0.8, (36, 168, 3), "UI", "I", "fist"), K(0.8, (32, 167, 3), "UII", "ID", "fist"), both_arms=True, elbow="OOD"),
    "binoculars": _hold(K(1, (9, 161, 20), "UUI", "I", "grip"), both_arms=True, anchor="head"),
    "drink": _play(K(0, (14, 122, 28), "FI", "I", "grip"), K(0.6, (9, 155, 18), "IIUF", "IB", "grip"), K(0.9, (9, 160, 18), "IIUB", "ID", "grip"), K(0.6, (14, 122, 28), "FI", "I", "grip"), anchor="head", nod=-10),
    "toast": _play(K(0, (18, 125, 30), "FI", "I", "grip"), K(0.5, (20, 166, 42), "FU", "I", "grip"), K(0.9, (20, 168, 42), "FU", "I", "grip")),
    "eat": _play(K(0, (13, 124, 28), "FI", "UI", "grip"), K(0.6, (6, 152, 19), "UI", "B", "grip"), K(0.5, (6, 153, 18), "UI", "B", "grip"), K(0.6, (13, 125, 28), "FI", "UI", "grip"), K(0.7, (13, 124, 28), "FI", "UI", "grip"), attack_seconds=0),
    "smoke": _play(K(0, (25, 123, 26), "FU", "I", "claw"), K(0.7, (6, 150, 17), "UUI", "B", "claw"), K(0.9, (6, 150, 17), "UUI", "B", "claw"), K(0.7, (24, 125, 26), "FU", "I", "claw"), K(1.0, (25, 123, 26), "FU", "I", "claw"), attack_seconds=0),
    "type": _hold(K(0.13, (11, 115, 31), "F", "D", "claw"), K(0.13, (13, 117, 32), "F", "D"), K(0.13, (10, 115, 33), "F", "D", "claw"), K(0.13, (11, 117, 31), "F", "D"), both_arms=True, lean=6, nod=12),
    "piano": _hold(K(0.25, (13, 113, 33), "F", "D", "claw"), K(0.25, (22, 117, 33), "F", "D"), K(0.25, (28, 113, 32), "F", "D", "claw"), K(0.25, (18, 117, 33), "F", "D"), both_arms=True, lean=6, nod=14),
    "hug": _play(K(0, (45, 138, 35), "FO", "FI", "open"), K(0.7, (6, 138, 37), "I", "B"), K(1.2, (5, 137, 35), "I", "B"), both_arms=True, elbow="OOD", lean=7),
    "catch": _play(K(0, (13, 146, 44), "UF", "FI", "open"), K(0.3, (10, 145, 43), "UF", "I", "claw"), K(0.25, (9, 128, 23), "FU", "I", "grip"), K(0.4, (9, 126, 24), "FU", "I", "grip"), both_arms=True, attack_seconds=0.3),
    "spell": _play(K(0, (27, 150, 2), "U", "F", "claw"), K(0.25, (28, 153, -2), "U", "F", "claw"), K(0.18, (13, 146, 49), "UF", "F", "open"), K(0.6, (13, 146, 49), "UF", "F", "open")),
    "hit chest": _play(K(0, (27, 110, 24), "F", "I", "claw"), K(0.25, (8, 126, 16), "I", "B", "claw"), both_arms=True, lean=-20, nod=22, crouch=7, recoil=15, attack_seconds=0.13),
    "hit head": _play(K(0, (33, 112, 20), "F", "I", "claw"), K(0.2, (24, 132, 22), "U", "B", "claw"), both_arms=True, lean=-24, nod=-32, crouch=5, recoil=9, attack_seconds=0.12),
    "shush": _hold(K(1, (3, 147, 16), "U", "I", "point"), anchor="head", lean=6),
    "cover mouth": _play(K(0, (8, 151, 15), "UII", "B", "open"), K(1.3, (8, 151, 15), "UII", "B", "open"), anchor="head", lean=-6, recoil=3, attack_seconds=0.28),
    "hand on heart": _hold(K(1, (1, 132, 16), "IIU", "B", "open"), nod=6),
    "peace": _play(K(0, (27, 154, 24), "U", "F", "peace"), K(1.3, (27, 155, 24), "U", "F", "peace")),
    "rub hands": _alternate(K(0.17, (3, 117, 26), "FFU", "I", "open"), K(0.17, (3, 120, 32), "FFU", "I", "open"), lean=7),
    "rub neck": _hold(K(0.45, (12, 162, -2), "IIB", "F"), K(0.45, (11, 157, -3), "IIB", "F"), anchor="head", elbow="FOO", nod=14),
    "rub eyes": _hold(K(0.2, (5, 156, 15), "U", "B", "fist"), K(0.2, (7, 158, 15), "U", "B", "fist"), both_arms=True, anchor="head", elbow="DDFO", nod=12),
    "wipe brow": _play(K(0, (2, 170, 15), "IIU", "F"), K(0.55, (19, 170, 11), "IIU", "F"), anchor="head", elbow="OOF", nod=8),
    "look up": _hold(nod=-42, lean=-6),
    "look down": _hold(nod=42, lean=5),
    "look aside": _hold(turn=58, twist=10),
    "look back": _play(turn=72, twist=48, seconds=0.9),
    "tilt head": _hold(tilt=9, turn=-12, nod=6),
    "peek": _play(tilt=30, lean=16, nod=-12, turn=-15, crouch=7, seconds=1.3, attack_seconds=0.8),
    "bend over": _hold(lean=75, nod=-5, crouch=4, recoil=14),
    "lean forward": _hold(lean=27, nod=-12, recoil=5),
    "lean back": _hold(lean=-22, nod=12, recoil=-5),
    "lean aside": _play(tilt=32, seconds=0.7, attack_seconds=0.7),
    "twist": _play(twist=62, turn=15, seconds=0.3, attack_seconds=0.6),
    "headbutt": _play(lean=30, nod=28, crouch=5, recoil=-6, seconds=0.1, attack_seconds=0.16),
    "reach up": _play(K(0, (17, 196, 24), "UUF", "F", "open"), K(0.6, (17, 198, 25), "UUF", "F", "grip"), nod=-28, attack_seconds=0.8),
    "reach out": _play(K(0, (15, 138, 52), "F", "I", "open"), K(0.7, (14, 140, 54), "F", "I", "grip"), lean=14, twist=-12, attack_seconds=0.7),
    "offer": _play(K(0, (15, 118, 44), "F", "U", "open"), K(1.2, (15, 119, 45), "F", "U", "open"), lean=7, attack_seconds=0.65),
    "startle": _play(K(0, (23, 144, 21), "U", "F", "claw"), K(0.6, (21, 139, 21), "U", "F", "claw"), both_arms=True, lean=-14, nod=8, crouch=7, recoil=12, attack_seconds=0.15),
    "stumble": _play(K(0, (44, 140, 36), "FO", "D", "open"), K(0.3, (56, 128, 14), "O", "D", "open"), both_arms=True, lean=42, nod=-18, crouch=13, attack_seconds=0.22),
    "lean on wall": _hold(K(1, (66, 150, 6), "U", "O", "open"), left_keys=(K(1, (23, 106, 0), "FDI", "I", "open"),), tilt=9, elbow="DOB"),
    "juggle": _alternate(K(0.17, (25, 116, 33), "F", "U", "claw"), K(0.17, (16, 108, 32), "F", "U", "grip"), K(0.17, (9, 120, 33), "F", "U", "open"), K(0.17, (19, 127, 33), "F", "U", "open"), nod=-14),
    "press": _play(K(0, (29, 150, 13), "U", "F", "fist"), K(0.9, (27, 199, 4), "U", "F", "fist"), K(0.25, (27, 199, 4), "U", "F", "fist"), K(0.9, (29, 150, 13), "U", "F", "fist"), both_arms=True, elbow="DOO", attack_seconds=0),
    "curl": _play(K(0, (23, 95, 12), "DDF", "F", "fist"), K(0.4, (22, 113, 29), "F", "U", "fist"), K(0.4, (20, 140, 19), "U", "B", "fist"), K(0.5, (22, 113, 29), "F", "U", "fist"), K(0.5, (23, 95, 12), "DDF", "F", "fist"), both_arms=True, elbow="DDB", attack_seconds=0),
    "arm circles": _hold(K(0.22, (62, 170, 0), "O", "D", "open"), K(0.22, (62, 148, 23), "O", "D", "open"), K(0.22, (62, 125, 0), "O", "D", "open"), K(0.22, (62, 148, -20), "O", "D", "open"), both_arms=True, elbow="DB"),
    "flap": _hold(K(0.4, (58, 178, 2), "OU", "D", "open"), K(0.4, (52, 112, 2), "OD", "D", "open"), both_arms=True, elbow="DB"),
    "tip hat": _play(K(0, (13, 169, 20), "UI", "I", "grip"), K(0.5, (14, 168, 26), "UI", "I", "grip"), anchor="head", nod=14, lean=5),
    "knuckles": _play(K(0, (6, 128, 25), "II", "B", "claw"), K(0.6, (7, 131, 47), "II", "F", "claw"), K(0.4, (7, 131, 48), "II", "F", "open"), both_arms=True, elbow="OOD"),
    "fan": _hold(K(0.15, (17, 151, 23), "UO", "IB", "open"), K(0.15, (10, 151, 20), "UI", "IB", "open"), nod=-10),
    "selfie": _hold(K(1, (23, 166, 47), "U", "B", "grip"), nod=-9, turn=10),
    "thumbs down": _play(K(0, (20, 139, 43), "F", "O", "thumb"), K(1.1, (20, 133, 43), "F", "O", "thumb"), elbow="OOD"),
    "point up": _play(K(0, (23, 193, 20), "UUF", "I", "point"), K(1.2, (23, 194, 20), "UUF", "I", "point"), nod=-30),
    "point down": _play(K(0, (18, 108, 34), "DF", "B", "point"), K(1.2, (18, 107, 35), "DF", "B", "point"), nod=30, lean=6),
    "point aside": _play(K(0, (68, 147, 10), "O", "D", "point"), K(1.2, (69, 147, 10), "O", "D", "point"), turn=52, twist=10, elbow="DB"),
    "point at self": _play(K(0, (12, 128, 27), "IBB", "D", "point"), K(1.0, (11, 129, 25), "IBB", "D", "point"), elbow="OOD"),
    "wag finger": _hold(K(0.18, (17, 145, 32), "UUI", "F", "point"), K(0.18, (24, 145, 32), "UUO", "F", "point"), lean=6),
    "snap": _play(K(0, (25, 142, 27), "UF", "I", "grip"), K(0.25, (25, 143, 26), "UF", "I", "grip"), K(0.1, (25, 137, 31), "UF", "I", "point"), K(0.25, (25, 137, 31), "UF", "I", "point")),
    "lever": _play(K(0, (20, 152, 45), "F", "D", "open"), K(0.3, (20, 152, 46), "F", "D", "grip"), K(0.6, (20, 115, 33), "F", "D", "grip"), K(0.2, (20, 114, 33), "F", "D", "grip"), lean=5),
    "valve": _alternate(K(0.3, (16, 140, 39), "F", "I", "grip"), K(0.3, (21, 127, 39), "F", "I", "grip"), K(0.3, (16, 114, 39), "F", "I", "grip"), K(0.3, (21, 127, 39), "F", "I", "grip"), lean=9, crouch=4),
    "pour": _play(K(0, (19, 124, 35), "F", "I", "grip"), K(0.6, (17, 135, 38), "F", "D", "grip"), K(1.1, (17, 136, 38), "F", "D", "grip"), K(0.5, (19, 124, 35), "F", "I", "grip"), nod=22),
    "shove": _play(K(0, (21, 136, 19), "U", "F", "open"), K(0.2, (18, 148, 50), "U", "F", "open"), K(0.3, (18, 147, 49), "U", "F", "open"), both_arms=True, lean=16, nod=-10, crouch=6, attack_seconds=0.35),
    "slap": _play(K(0, (52, 156, 8), "UO", "F", "open"), K(0.15, (12, 154, 48), "FU", "I", "open"), K(0.14, (-14, 146, 31), "I", "B", "open"), twist=-10, elbow="OD", attack_seconds=0.4),
    "calm": _hold(K(0.45, (23, 127, 36), "FU", "DF", "open"), K(0.45, (23, 116, 37), "FFU", "DDF", "open"), both_arms=True, lean=5),
    "shout": _hold(K(1, (8, 151, 17), "U", "I", "claw"), both_arms=True, anchor="head", elbow="DOO", lean=10, nod=-16),
    "hand to ear": _hold(K(1, (15, 157, 2), "U", "F", "claw"), anchor="head", elbow="DOO", tilt=8, turn=-20),
    "whisper": _hold(K(1, (7, 150, 16), "U", "I", "open"), anchor="head", lean=13, tilt=-9, turn=-28),
    "clasp hands": _hold(K(1, (5, 101, 17), "DII", "B", "grip"), both_arms=True, anchor="hips", elbow="OB"),
    "sore back": _hold(K(1, (13, 110, -12), "DI", "F", "open"), both_arms=True, anchor="hips", elbow="OBB", lean=-9, nod=-10),
    "hold arm": _hold(K(1, (-12, 130, 13), "IIB", "B", "grip"), elbow="DDF", lean=11, nod=12, tilt=-6),
    "shoulder load": _hold(K(1, (22, 163, 16), "UB", "I", "grip"), elbow="DFF", tilt=-6),
    "tray": _hold(K(1, (33, 150, 13), "OB", "U", "open")),
    "conduct": _hold(K(0.28, (24, 158, 36), "FU", "D", "grip"), K(0.28, (20, 127, 38), "F", "D", "grip"), K(0.28, (44, 139, 32), "FO", "D", "grip"), both_arms=True, elbow="OOD"),
    "beat chest": _alternate(K(0.16, (9, 134, 16), "IU", "B", "fist"), K(0.16, (22, 134, 31), "IU", "B", "fist"), elbow="OOD", lean=-7, nod=-12, crouch=5),
    "pet": _hold(K(0.4, (12, 72, 50), "F", "D", "open"), K(0.4, (12, 68, 37), "F", "D", "open"), anchor="floor", lean=52, nod=5, crouch=18, recoil=14),
    "quick draw": _play(K(0, (25, 99, 1), "D", "I", "grip"), K(0.28, (15, 144, 51), "F", "I", "point"), K(1.3, (15, 145, 51), "F", "I", "point"), twist=-10, attack_seconds=0.3),
    "warm hands": _hold(K(1, (13, 118, 41), "UF", "FD", "open"), both_arms=True, lean=13, nod=10),
    "inspect": _hold(K(0.9, (9, 140, 30), "UI", "B", "grip"), K(0.9, (11, 143, 28), "UF", "I", "grip"), nod=16),
    "knock": _hold(K(0.16, (18, 148, 30), "UUB", "F", "fist"), K(0.14, (18, 146, 41), "UF", "FD", "fist"), lean=3),
    "sneeze": _play(K(0, (12, 143, 22), "U", "B"), K(0.12, (5, 152, 17), "U", "B"), K(0.25, (5, 152, 17), "U", "B"), both_arms=True, anchor="head", lean=24, nod=26, crouch=4, attack_seconds=0.2),
    "throw up hands": _play(K(0, (38, 160, 22), "UO", "UB", "open"), K(0.45, (42, 166, 18), "UO", "UB", "open"), both_arms=True, lean=-6, nod=-14, attack_seconds=0.3),
    "sigh": _play(lean=11, nod=24, crouch=2, seconds=0.7, attack_seconds=0.9),
    "vomit": _play(K(0, (7, 110, 14), "II", "B", "claw"), K(1.4, (7, 111, 14), "II", "B", "claw"), both_arms=True, elbow="OOD", lean=62, nod=8, crouch=10, recoil=13, attack_seconds=0.4),
    "throat": _hold(K(0.3, (7, 143, 13), "UI", "B", "claw"), K(0.3, (7, 145, 13), "UI", "B", "claw"), both_arms=True, elbow="OOD", lean=9, nod=-18),
    "scratch back": _hold(K(0.17, (9, 108, -16), "IIU", "F", "claw"), K(0.17, (9, 115, -16), "IIU", "F", "claw"), elbow="OOB", anchor="hips"),
    "scratch arm": _hold(K(0.18, (-12, 128, 15), "IIB", "B", "claw"), K(0.18, (-13, 120, 17), "IIB", "B", "claw"), elbow="DDF", nod=18, turn=-20),
    "bite nails": _hold(K(1, (5, 148, 17), "UUI", "B", "claw"), anchor="head", nod=10, lean=5),
    "glasses": _play(K(0, (11, 157, 15), "U", "I", "grip"), K(0.6, (11, 159, 14), "U", "I", "grip"), anchor="head", nod=5),
    "put on hat": _play(K(0, (14, 125, 30), "F", "I", "grip"), K(0.7, (15, 183, 9), "UI", "I", "grip"), K(0.4, (15, 172, 4), "U", "I", "grip"), both_arms=True, elbow="OOF", nod=8),
    "cross self": _play(K(0, (5, 158, 21), "UUB", "B", "point"), K(0.45, (4, 124, 23), "IB", "B", "point"), K(0.4, (-6, 137, 20), "IIU", "B", "point"), K(0.4, (19, 137, 20), "UB", "B", "point"), nod=10),
    "heart": _play(K(0, (9, 136, 29), "UI", "FI", "claw"), K(1.2, (9, 137, 30), "UI", "FI", "claw"), both_arms=True, elbow="OOD"),
    "air quotes": _play(*[K(0.22 * (n > 0), (30, 155 - 4 * (n % 2), 21), "U", "F", ("peace", "claw")[n % 2]) for n in range(5)], both_arms=True),
    "time out": _play(K(0, (12, 152, 29), "II", "D", "open"), K(1.2, (12, 151, 29), "II", "D", "open"), left_keys=(K(0, (2, 131, 29), "U", "I", "open"), K(1.2, (2, 131, 29), "U", "I", "open")), elbow="OOD"),
    "hitchhike": _hold(K(1, (64, 134, 14), "OOF", "F", "thumb"), elbow="DB", turn=25),
    "cover eyes": _hold(K(1, (6, 157, 15), "UUI", "B", "open"), both_arms=True, anchor="head", elbow="DDO", nod=6),
    "temples": _hold(K(0.4, (13, 158, 11), "UUI", "I"), K(0.4, (13, 160, 9), "UUI", "I"), both_arms=True, anchor="head", elbow="DFO", nod=20, lean=6),
    "belly": _hold(K(0.35, (11, 118, 17), "II", "B", "open"), K(0.35, (9, 108, 17), "II", "B", "open"), elbow="OOD", lean=-4),
    "nose": _hold(K(1, (6, 152, 18), "UUI", "I", "grip"), anchor="head", lean=-7, turn=-15),
    "slam fist": _play(K(0, (22, 156, 24), "U", "I", "fist"), K(0.17, (18, 104, 37), "F", "I", "fist"), K(0.5, (18, 103, 37), "F", "I", "fist"), lean=14, attack_seconds=0.4),
    "pat pockets": _hold(K(0.2, (22, 99, 12), "D", "IB", "open"), K(0.2, (17, 95, 7), "D", "IB", "open"), both_arms=True, anchor="hips", elbow="OBB", nod=25, lean=6),
    "pocket": _play(K(0, (18, 104, 9), "DDF", "IB"), K(0.35, (17, 94, 7), "DDF", "IB", "grip"), K(0.7, (13, 122, 27), "FI", "U", "grip"), K(0.5, (13, 123, 27), "FI", "U", "grip"), elbow="OB", nod=18),
    "key": _play(K(0, (12, 112, 36), "F", "I", "grip"), K(0.35, (12, 112, 41), "F", "I", "grip"), K(0.4, (12, 112, 41), "F", "U", "grip"), K(0.4, (12, 112, 37), "F", "I", "grip"), lean=10, nod=20),
    "chop food": _hold(K(0.17, (13, 117, 29), "FFU", "I", "grip"), K(0.15, (13, 107, 30), "F", "I", "grip"), left_keys=(K(0.17, (10, 107, 32), "FI", "D", "claw"),), anchor="floor", lean=12, nod=28),
    "scrub": _hold(K(0.3, (19, 108, 31), "FI", "D", "grip"), K(0.3, (5, 108, 37), "FI", "D", "grip"), left_keys=(K(0.3, (17, 106, 33), "F", "I", "grip"),), anchor="floor", lean=15, nod=25),
    "flip pan": _play(K(0, (16, 112, 31), "F", "I", "grip"), K(0.3, (16, 107, 34), "FFD", "I", "grip"), K(0.16, (16, 124, 34), "FU", "I", "grip"), K(0.5, (16, 112, 31), "F", "I", "grip"), nod=10),
    "headbang": _hold(nod=26, lean=15, period=0.5),
    "attention": _hold(K(1, (21, 90, 0), "D", "I", "fist"), both_arms=True, anchor="hips", elbow="B", lean=-4, nod=-5),
    "plead": _hold(K(0.5, (13, 124, 36), "F", "U", "open"), K(0.5, (14, 128, 39), "F", "U", "open"), both_arms=True, lean=16, nod=-18),
    "trumpet": _hold(K(1, (7, 151, 33), "U", "I", "claw"), left_keys=(K(1, (6, 148, 39), "UF", "I", "grip"),), anchor="head", elbow="DO", lean=-5, nod=-6),
    "flute": _hold(K(1, (36, 147, 19), "U", "F", "claw"), left_keys=(K(1, (-9, 146, 23), "UI", "B", "claw"),), anchor="head", elbow="DDF", tilt=4),
    "gamepad": _hold(K(0.3, (8, 116, 26), "FI", "I", "grip"), K(0.3, (8, 118, 27), "FI", "I", "grip"), both_arms=True, lean=6),
    "pat shoulder": _hold(K(0.2, (18, 152, 46), "FU", "D", "open"), K(0.2, (18, 143, 48), "F", "D", "open"), lean=6),
    "elbow": _play(K(0, (30, 143, 20), "FI", "D", "fist"), K(0.16, (-7, 147, 20), "IIB", "D", "fist"), K(0.2, (-8, 147, 19), "IIB", "D", "fist"), elbow="FO", twist=-32, lean=8, crouch=6, attack_seconds=0.3),
    "underarm": _play(K(0, (24, 98, -22), "DB", "F", "grip"), K(0.25, (21, 90, 12), "D", "F", "grip"), K(0.2, (17, 132, 49), "FU", "U", "open"), K(0.25, (16, 140, 47), "FU", "U", "open"), elbow="B", lean=16, crouch=9),
    "frisbee": _play(K(0, (-14, 127, 19), "IIB", "B", "grip"), K(0.15, (14, 133, 48), "F", "I", "grip"), K(0.14, (54, 139, 30), "OF", "F", "open"), K(0.3, (57, 138, 24), "OF", "F", "open"), elbow="OD", crouch=5),
    "serve": _play(K(0, (32, 166, -12), "UB", "I", "grip"), K(0.2, (21, 197, 12), "U", "I", "grip"), K(0.14, (11, 150, 50), "F", "I", "grip"), K(0.2, (-10, 110, 27), "DI", "B", "grip"), elbow="OD", nod=-12, crouch=4, attack_seconds=0.7),
    "forehand": _play(K(0, (58, 118, -16), "OB", "F", "grip"), K(0.2, (42, 119, 34), "OF", "FI", "grip"), K(0.2, (-14, 148, 29), "IU", "B", "grip"), K(0.2, (-15, 149, 26), "IU", "B", "grip"), lean=10, crouch=10),
    "raise weapon": _play(K(0, (24, 150, 24), "U", "I", "grip"), K(0.4, (24, 197, 10), "U", "I", "grip"), K(1.3, (24, 198, 10), "U", "I", "grip"), nod=-18, lean=-4, attack_seconds=0.4),
    "shock": _hold(K(0.1, (46, 122, 12), "OF", "D", "claw"), K(0.1, (43, 128, 8), "OF", "D", "claw"), both_arms=True, lean=-9, nod=-18),
}
# fmt: on
