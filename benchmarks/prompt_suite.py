"""Everyday prompts, none of them a training caption, each with its geometric check."""

from typing import NamedTuple

import action_checks as checks
from action_checks import LEFT, RIGHT


class PromptCase(NamedTuple):
    prompt: str
    check: checks.Check
    # CMU takes that should pass `check`, separated by spaces. A name may be followed by
    # :START-END in seconds, and by ' to mirror it.
    real_clips: str = ""


PROMPT_SUITE = {
    "Gaits": [
        PromptCase(
            "a woman walks down the street", checks.create_walk_check(), "07_01 08_02 35_01"
        ),
        PromptCase("wander ahead very slowly", checks.create_walk_check(0.2, 0.95), "07_04 132_45"),
        PromptCase(
            "he walks at a brisk, hurried pace", checks.create_walk_check(1.25, 2.3), "08_01 08_06"
        ),
        PromptCase("someone goes for a jog", checks.create_run_check(), "16_36 35_17"),
        PromptCase("sprint as fast as possible", checks.create_run_check(2.8), "09_01 09_02"),
        PromptCase("she creeps along in a low crouch", checks.check_sneak, "136_09 136_10"),
        PromptCase(
            "a guard stands perfectly still", checks.check_standing, "111_28:0-2.5 113_21:0-3"
        ),
    ],
    "Directions": [
        PromptCase("the character walks in reverse", checks.check_backward_walk, "111_01 136_25"),
        PromptCase(
            "take several steps sideways to the left",
            checks.create_sidestep_check(LEFT),
            "83_66' 83_55'",
        ),
        PromptCase(
            "a man shuffles over to his right side",
            checks.create_sidestep_check(RIGHT),
            "83_66 83_55",
        ),
        PromptCase("walk round and round in a circle", checks.create_circle_check(), "144_03:2-7"),
        PromptCase(
            "a person walks a clockwise loop", checks.create_circle_check(RIGHT), "144_03:2-7'"
        ),
        PromptCase(
            "someone strolls anticlockwise in a ring",
            checks.create_circle_check(LEFT),
            "144_03:2-7",
        ),
        PromptCase(
            "a boy runs around in circles", checks.create_circle_check(min_speed=1.4), "38_03:1-7"
        ),
    ],
    "Turns": [
        PromptCase(
            "walk ahead and take a left turn", checks.create_veer_check(LEFT), "16_17 69_24"
        ),
        PromptCase(
            "walking, he turns the corner to the right",
            checks.create_veer_check(RIGHT),
            "16_19 69_20",
        ),
        PromptCase(
            "she turns to look at someone on her left",
            checks.create_turn_check(LEFT),
            "69_16:1.5-3.5",
        ),
        PromptCase(
            "make a quarter turn to the right", checks.create_turn_check(RIGHT), "69_18:0-2.5"
        ),
        PromptCase(
            "turn round to look the other way", checks.check_half_turn, "69_16:0-3.5 69_18:0-4"
        ),
        PromptCase("a dancer spins on the spot", checks.check_spin, "69_16 69_18"),
    ],
    "Limbs": [
        PromptCase(
            "a student puts up her left hand", checks.create_arm_raise_check(LEFT), "02_06'"
        ),
        PromptCase(
            "lift the right arm high in the air", checks.create_arm_raise_check(RIGHT), "02_06"
        ),
        PromptCase(
            "throw both hands up over the head", checks.check_both_arms_raised, "13_10 13_12"
        ),
        PromptCase("spread the arms wide like wings", checks.check_arms_spread, "132_01 132_02"),
        PromptCase(
            "wave to a friend using the right hand",
            checks.create_wave_check(RIGHT),
            "141_16 113_27",
        ),
        PromptCase(
            "he waves goodbye, left hand", checks.create_wave_check(LEFT), "141_16' 113_27'"
        ),
        PromptCase(
            "a hard kick using the left leg", checks.create_kick_check(LEFT), "74_03' 74_06'"
        ),
        PromptCase(
            "she kicks a door with her right foot", checks.create_kick_check(RIGHT), "74_03 74_06"
        ),
        PromptCase(
            "a quick jab with the left fist", checks.create_punch_check(LEFT), "144_13 144_14"
        ),
        PromptCase(
            "he punches the bag with his right arm",
            checks.create_punch_check(RIGHT),
            "144_20 144_21",
        ),
        PromptCase(
            "hold the left knee up off the ground", checks.create_foot_lift_check(LEFT), "49_18'"
        ),
    ],
    "Jumps": [
        PromptCase("a kid jumps high in the air", checks.check_jump, "16_01 16_03 13_39"),
        PromptCase("take a big leap forwards", checks.check_leap, "13_11 16_05"),
        PromptCase("keep bouncing up and down", checks.check_bounce, "49_02:2-7"),
        PromptCase("hop along on a single leg", checks.check_hop, "132_23:2.5-5.5 132_24"),
        PromptCase("warm up with some jumping jacks", checks.check_jumping_jacks, "22_16 23_16"),
    ],
    "Floor and seat": [
        PromptCase(
            "an old man sits down on a seat", checks.check_sit_down, "143_18:0-3 113_15:0-4"
        ),
        PromptCase("she gets out of her chair and stands", checks.check_stand_up, "111_09 111_10"),
        PromptCase("sit down cross-legged on the ground", checks.check_sit_on_floor, "111_12"),
        PromptCase("a tired man lies down on his back", checks.check_lie_down, "111_12 113_08"),
        PromptCase("get back up off the ground", checks.check_stand_up_from_floor, "113_08:8-15"),
        PromptCase("a knight kneels", checks.check_kneel, "23_03"),
        PromptCase("a baby crawls across the floor", checks.check_crawl, "133_01 133_02 111_03"),
        PromptCase("crouch down to hide", checks.check_crouch, "77_09 139_09"),
        PromptCase("grab a coin from the floor", checks.check_pick_up, "115_06 111_17"),
        PromptCase("the actor bows to the audience", checks.check_bow, "111_02 113_02"),
    ],
    "Sports": [
        PromptCase("an athlete does deep squats", checks.check_squat, "22_14 23_14"),
        PromptCase("a gymnast turns a cartwheel", checks.check_cartwheel, "49_06 90_02"),
        PromptCase("tee off with a golf swing", checks.check_golf_swing, "64_01 64_02"),
        PromptCase(
            "a player dribbles a basketball down the court", checks.check_dribble, "06_02 06_04"
        ),
        PromptCase("a pitcher throws a baseball", checks.check_throw, "124_01 124_02"),
        PromptCase("a boxer spars with both fists", checks.create_punch_check(None), "13_17 14_01"),
        PromptCase("swim a lap of breaststroke", checks.check_swim, "125_01 125_02"),
    ],
    "Two steps": [
        PromptCase(
            "a person walks in a circle, then sits down",
            checks.create_sequence_check(checks.create_circle_check(), checks.check_sit_down),
        ),
        PromptCase(
            "go for a run, then come to a stop and stand",
            checks.create_sequence_check(checks.create_run_check(), checks.check_standing),
        ),
        PromptCase(
            "he jumps once and then walks away",
            checks.create_sequence_check(checks.check_jump, checks.create_walk_check()),
        ),
        PromptCase(
            "take a seat, after that get to your feet",
            checks.create_sequence_check(checks.check_sit_down, checks.check_stand_up),
        ),
        PromptCase(
            "she drops into a crouch after walking ahead",
            checks.create_sequence_check(checks.create_walk_check(), checks.check_crouch),
        ),
        PromptCase(
            "step backwards before a kick from the left foot",
            checks.create_sequence_check(
                checks.check_backward_walk, checks.create_kick_check(LEFT)
            ),
        ),
        PromptCase(
            "Turn towards your right. Then walk on.",
            checks.create_sequence_check(
                checks.create_turn_check(RIGHT), checks.create_walk_check()
            ),
        ),
    ],
}
