"""The development suite, for tuning. The prompts and their checks are model-written."""

from . import acting, action, locomotion, manner, posture
from .checks import (
    require_absence,
    require_count,
    require_duration,
    require_interruption,
    require_majority,
    require_overlap,
    require_sequence,
)
from .locomotion import require_distance, require_speed, require_steps, require_turn
from .suite import build_cases

CASES = build_cases(
    quantities=[
        ("jumps three times", require_count(locomotion.detect_jump, 3)),
        ("walk forward 4 meters", require_distance(locomotion.detect_walk, 4)),
        (
            "She turns 90 degrees to her left",
            require_turn(90).add_clips("rocketbox_?_turn_left_90 mesh2motion_turn-left-90"),
        ),
        ("run at 5 m/s", require_speed(locomotion.detect_run, 4.3, 5.7), 4),
        ("takes two steps back", require_steps(locomotion.detect_backward_walk, 2)),
        ("waves for 3 seconds", require_duration(acting.detect_wave, 3)),
        ("throws 2 punches", require_count(action.detect_punch, 2)),
        ("turn right 120 deg", require_turn(-120).add_clips("rocketbox_?_turn_right_120")),
        ("do four squats", require_count(posture.detect_squat, 4)),
        (
            "He walks at about 0.7 metres per second",
            require_speed(locomotion.detect_walk, 0.55, 0.85),
            6,
        ),
        ("jog 10m", require_distance(locomotion.detect_run, 10)),
        (
            "waits 2 seconds, then jumps",
            require_sequence(require_duration(posture.detect_idle, 2), locomotion.detect_jump),
        ),
        ("claps twice", require_count(acting.detect_clap, 2)),
        ("five steps forward and stop", require_steps(locomotion.detect_walk, 5)),
        ("6 jumping jacks", require_count(action.detect_jumping_jack, 6)),
    ],
    manner=[
        ("limps along on a bad leg", manner.detect_limp, 6),
        ("walks like a zombie", manner.detect_zombie_walk, 6),
        ("A thief sneaks down the corridor", manner.detect_sneak),
        ("tired walk, head hanging", manner.detect_dejected_walk, 6),
        ("staggers home drunk", manner.detect_stagger, 8),
        ("an old man shuffles forward, bent over", manner.detect_stooped_walk),
        ("marches like a U.S. soldier", manner.detect_march, 5),
        ("skips along happily", manner.detect_skip),
        ("crouch walk fwd", manner.detect_crouch_walk, 5),
        ("out of breath, hands on his knees", manner.detect_exhaustion),
        ("tiptoes past the bedroom", manner.detect_tiptoe),
        ("wakls forwrd slowly", require_speed(locomotion.detect_walk, 0.2, 0.95), 5),
        ("shivering in the cold, hugging herself", manner.detect_cold_huddle),
        ("sprints flat out", require_speed(locomotion.detect_run, 4, 12), 3),
        ("cowers in fear", manner.detect_cower),
    ],
    acting=[
        ("talks on a phone", acting.detect_phone_call, 6),
        ("points at something", acting.detect_point),
        ("stands with her arms folded", acting.detect_folded_arms, 5),
        ("takes a sip of coffee", acting.detect_drink),
        ("shrugs like he has no idea", acting.detect_shrug),
        ("cries into her hands", acting.detect_crying),
        ("applauds", acting.detect_applause, 4),
        ("Dr. Jones sits down", posture.detect_sit_down),
        ("nods in agreement", acting.detect_nod),
        ("scratches his head, confused", acting.detect_head_scratch),
        ("the guard salutes", acting.detect_salute),
        ("knock on the door", acting.detect_knock),
        ("scrolling through her phone", acting.detect_texting, 6),
        (
            "sits in a chair, chatting with someone",
            require_overlap(posture.detect_seated, acting.detect_talk_gestures, 1).add_clips(
                "*_sit*-talking"
            ),
            6,
        ),
        ("takes a bow", posture.detect_bow),
    ],
    action=[
        ("throws a punch", action.detect_punch),
        ("is shot and drops dead", action.detect_death),
        ("front kick", action.detect_kick),
        ("swings a sword at the enemy", action.detect_slash),
        ("aims a pistol", action.detect_pistol_aim),
        ("climbs up a ladder", locomotion.detect_climb, 5),
        ("crawls on hands and knees", locomotion.detect_crawl, 6),
        ("chops firewood with an axe", action.detect_two_handed_swing),
        ("gets hit in the chest and flinches", action.detect_hit_reaction),
        ("lobs a grenade", action.detect_throw),
        ("digs a hole with a shovel", action.detect_digging, 6),
        ("combat roll", action.detect_roll),
        ("gets up off the floor", posture.detect_floor_exit),
        ("pushes a heavy crate", action.detect_push, 6),
        ("boxer's idle, guard up", action.detect_guard, 4),
    ],
    combinations=[
        ("walks while waving", require_overlap(locomotion.detect_walk, acting.detect_wave)),
        (
            "walks forward, sits down",
            require_sequence(locomotion.detect_walk, posture.detect_sit_down),
        ),
        (
            "sits down then waves",
            require_sequence(
                posture.detect_sit_down, require_overlap(posture.detect_seated, acting.detect_wave)
            ),
        ),
        (
            "walks ahead but does not jump",
            require_absence(locomotion.detect_walk, locomotion.detect_jump),
        ),
        (
            "walk and talk on the phone",
            require_overlap(locomotion.detect_walk, acting.detect_phone_call, 1),
            6,
        ),
        (
            "runs, jumps, then keeps running",
            require_interruption(locomotion.detect_run, locomotion.detect_jump),
        ),
        ("punch, then kick", require_sequence(action.detect_punch, action.detect_kick)),
        (
            "He picks something up from the ground and throws it",
            require_sequence(posture.detect_floor_pickup, action.detect_throw),
        ),
        (
            "walks with arms crossed",
            require_overlap(locomotion.detect_walk, acting.detect_folded_arms, 1),
            5,
        ),
        (
            "crouches and looks around",
            require_overlap(posture.detect_crouch, acting.detect_look_around),
        ),
        (
            "stands still, no waving",
            require_absence(
                require_majority(posture.detect_idle), acting.detect_wave, locomotion.detect_walk
            ),
            4,
        ),
        (
            "walks a bit, turns around and walks back",
            require_interruption(locomotion.detect_walk, locomotion.detect_reversal).add_clips(
                "accad_*1_B15_WalkTurnAround*"
            ),
        ),
        (
            "falls over, then gets back up",
            require_sequence(posture.detect_fall, posture.detect_floor_exit),
        ),
        (
            "claps while seated",
            require_overlap(posture.detect_seated, acting.detect_applause).add_clips(
                "overte_sit-clap*"
            ),
        ),
        ("kneels down and prays", require_overlap(posture.detect_kneeling, acting.detect_prayer)),
    ],
)
