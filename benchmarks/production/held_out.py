"""The held-out suite, for final scores. The prompts and their checks are model-written.

Do not read this file while writing captions, prompt parsing or anything else that it scores.
"""

from . import acting, action, locomotion, manner, posture
from .checks import (
    require_absence,
    require_count,
    require_duration,
    require_overlap,
    require_sequence,
)
from .locomotion import require_distance, require_speed, require_steps, require_turn
from .suite import build_cases

CASES = build_cases(
    quantities=[
        ("The kid jumps up and down twice", require_count(locomotion.detect_jump, 2)),
        ("jump x5", require_count(locomotion.detect_jump, 5)),
        ("walks 2.5 m to his mark", require_distance(locomotion.detect_walk, 2.5)),
        ("Cross the room on foot, about six metres", require_distance(locomotion.detect_walk, 6)),
        ("back up 2 metres", require_distance(locomotion.detect_backward_walk, 2)),
        ("runs 15 meters in a straight line", require_distance(locomotion.detect_run, 15)),
        ("walk 10 feet", require_distance(locomotion.detect_walk, 3.05)),
        (
            "quarter turn to the right",
            require_turn(-90).add_clips("rocketbox_?_turn_right_90 mesh2motion_turn-right-90"),
        ),
        ("turns 60° left on the spot", require_turn(60).add_clips("rocketbox_?_turn_left_60")),
        (
            "does a 180",
            require_turn(180, either_side=True).add_clips(
                "rocketbox_?_turn_*_180 mesh2motion_turn-*-180"
            ),
        ),
        ("spin a full 360", require_turn(360, either_side=True).add_clips("83_61 83_62 83_65")),
        ("walk cycle, 1.5 m/s", require_speed(locomotion.detect_walk, 1.28, 1.72), 5),
        ("She jogs at 10 km/h", require_speed(locomotion.detect_run, 2.35, 3.2), 5),
        ("takes three steps toward the camera", require_steps(locomotion.detect_walk, 3)),
        ("backs off four paces", require_steps(locomotion.detect_backward_walk, 4)),
        ("three quick jabs", require_count(action.detect_punch, 3)),
        ("kicks two times", require_count(action.detect_kick, 2)),
        ("3 push ups", require_count(action.detect_push_up, 3)),
        ("claps his hands four times", require_count(acting.detect_clap, 4)),
        ("bows twice to the audience", require_count(posture.detect_bow, 2)),
        (
            "stay crouched for 4 secs and stand back up",
            require_sequence(require_duration(posture.detect_crouch, 4), posture.detect_standing),
        ),
        (
            "walks for five seconds, then stops",
            require_sequence(require_duration(locomotion.detect_walk, 5), posture.detect_standing),
        ),
        (
            "holds still for 3s before walking off",
            require_sequence(require_duration(posture.detect_idle, 3), locomotion.detect_walk),
        ),
    ],
    manner=[
        ("The wounded soldier hobbles forward, favouring one leg", manner.detect_limp),
        ("walk w/ a heavy limp", manner.detect_limp, 6),
        ("undead shamble, arms reaching out", manner.detect_zombie_walk, 6),
        ("lurches forward like a mummy", manner.detect_zombie_walk),
        ("creeps up on the guard, trying not to be heard", manner.detect_sneak),
        ("stealthy walk, low and slow", manner.detect_sneak, 6),
        ("trudges along, completely exhausted", manner.detect_dejected_walk),
        ("She walks away heartbroken, staring at the ground", manner.detect_dejected_walk, 6),
        ("he's had way too much to drink and can't walk straight", manner.detect_stagger, 8),
        ("woozy, stumbling walk", manner.detect_stagger, 7),
        ("walks like a frail 90 year old", manner.detect_stooped_walk, 6),
        ("parade march, knees high", manner.detect_march),
        ("A little girl goes skipping down the street", manner.detect_skip, 5),
        ("moves forward in a deep crouch to stay behind cover", manner.detect_crouch_walk),
        ("doubled over, catching her breath after a race", manner.detect_exhaustion, 5),
        ("walking on tip toes", manner.detect_tiptoe, 5),
        (
            "hurries along at a brisk walk, late for a meeting",
            require_speed(locomotion.detect_walk, 1.45, 2.3),
        ),
        ("a lazy, unhurried stroll", require_speed(locomotion.detect_walk, 0.3, 1.1), 6),
        ("runs for his life", require_speed(locomotion.detect_run, 3.5, 12), 4),
        ("easy jogg", require_speed(locomotion.detect_run, 1.5, 3.3), 5),
        ("inches along a narrow beam, arms out for balance", manner.detect_balance_walk),
        ("hunched over, clutching his stomach in pain", manner.detect_stomach_clutch),
        ("backs away nervously", locomotion.detect_backward_walk),
    ],
    acting=[
        ("Anna is on a call, mobile to her ear", acting.detect_phone_call, 6),
        ("types a text msg", acting.detect_texting, 5),
        ("points a finger at the suspect", acting.detect_point),
        ('"Over there!" he says, pointing', acting.detect_point),
        ("bouncer waiting with crossed arms", acting.detect_folded_arms, 6),
        ("swigs from a bottle", acting.detect_drink),
        ('gives a "who knows?" shrug', acting.detect_shrug),
        ("breaks down sobbing, face buried in his hands", acting.detect_crying),
        ("gives a big round of aplause", acting.detect_applause),
        ("waves goodbye to a friend", acting.detect_wave),
        ("shakes her head no", acting.detect_head_shake),
        ("nod yes a few times", acting.detect_nod),
        ("glances left and right, checking if anyone is watching", acting.detect_look_around),
        ("snaps to attention and salutes the general", acting.detect_salute),
        ("thinking it over, hand on chin", acting.detect_chin_touch, 5),
        ("Her team scores and she throws her arms up, cheering", acting.detect_cheer),
        ("hands up, surrendering", acting.detect_raised_hands),
        ("stands with hands on hips", acting.detect_hands_on_hips, 4),
        ("explains something, gesturing with his hands", acting.detect_talk_gestures, 6),
        ("big morning stretch and a yawn", acting.detect_arm_stretch),
        ("gets up from his chair", posture.detect_chair_exit),
        ("sitting on the floor by the campfire", posture.detect_floor_sitting, 5),
        ("goes down on one knee to propose", posture.detect_kneeling),
    ],
    action=[
        ("decks him with a right cross", action.detect_punch),
        ("shadow boxing", require_sequence(action.detect_punch, action.detect_punch), 6),
        ("roundhouse to the head", action.detect_high_kick),
        ("spinning back kick", action.detect_spin_kick),
        ("The knight slashes with his blade", action.detect_slash),
        ("brings a sledgehammer down with both hands", action.detect_two_handed_swing),
        ("cop fires a handgun", action.detect_pistol_aim),
        ("holds an assault rifle at the ready", action.detect_rifle_hold, 4),
        ("archer draws and looses an arrow", action.detect_bow_draw),
        ("takes a punch to the face and reels back", action.detect_hit_reaction),
        ("death anim, collapses to the ground", action.detect_death),
        ("gets stabbed and dies", action.detect_death),
        ("dodge to the side", action.detect_side_dodge),
        ("ducks as a bottle flies at him", action.detect_duck),
        ("scales a wall hand over hand", locomotion.detect_climb, 5),
        ("goes up a flight of stairs", locomotion.detect_stair_ascent),
        ("army crawl under barbed wire", locomotion.detect_crawl, 6),
        ("hammers a nail into a board", action.detect_hammering, 5),
        ("The janitor sweeps up with a broom", action.detect_sweeping, 6),
        ("pitches a baseball overarm", action.detect_throw),
        ("does a back flip", action.detect_backflip),
        ("swims across the pool", locomotion.detect_swim, 5),
        ("lugs a big box across the warehouse", manner.detect_carry, 5),
    ],
    combinations=[
        (
            "waves to someone as she jogs past",
            require_overlap(locomotion.detect_run, acting.detect_wave),
        ),
        (
            "strolls along, texting",
            require_overlap(locomotion.detect_walk, acting.detect_texting, 1),
            6,
        ),
        (
            "paces forward with his hands behind his back",
            require_overlap(locomotion.detect_walk, acting.detect_hands_behind_back, 1),
            6,
        ),
        (
            "backs away with both hands in the air",
            require_overlap(locomotion.detect_backward_walk, acting.detect_raised_hands),
        ),
        (
            "advances with a pistol raised and aimed",
            require_overlap(locomotion.detect_forward_gait, action.detect_pistol_aim).add_clips(
                "mesh2motion_pistol-walk"
            ),
        ),
        (
            "sneaks forward while looking around",
            require_overlap(manner.detect_sneak, acting.detect_look_around),
            7,
        ),
        (
            "drinking a beer while sitting on a chair",
            require_overlap(posture.detect_seated, acting.detect_drink, 0.3),
        ),
        (
            "student in a chair raises her hand",
            require_overlap(posture.detect_seated, acting.detect_raised_hand).add_clips(
                "overte_sit-raise-hand*"
            ),
        ),
        (
            "takes a seat and folds his arms",
            require_sequence(
                posture.detect_sit_down,
                require_overlap(posture.detect_seated, acting.detect_folded_arms),
            ),
        ),
        (
            "sit down, then make a phone call",
            require_sequence(
                posture.detect_sit_down,
                require_overlap(posture.detect_seated, acting.detect_phone_call),
            ),
        ),
        (
            "He stands up from the bench, stretches, and walks off",
            require_sequence(
                posture.detect_chair_exit, acting.detect_arm_stretch, locomotion.detect_walk
            ),
        ),
        (
            "walks in, stops, points",
            require_sequence(
                locomotion.detect_walk,
                require_overlap(posture.detect_standing, acting.detect_point, 0.3),
            ),
        ),
        (
            "runs forward, gets shot, falls down dead",
            require_sequence(locomotion.detect_run, action.detect_death),
        ),
        (
            "duck then counter with a punch",
            require_sequence(action.detect_duck, action.detect_punch),
        ),
        (
            "kick, punch and then a bow",
            require_sequence(action.detect_kick, action.detect_punch, posture.detect_bow),
        ),
        (
            "starts out walking and breaks into a run",
            require_sequence(locomotion.detect_walk, locomotion.detect_run).add_clips(
                "accad_*_WalkToRun rocketbox_?_walk_to_run"
            ),
        ),
        ("knocks, waits, then shrugs", require_sequence(acting.detect_knock, acting.detect_shrug)),
        (
            "drops to her knees and cries",
            require_overlap(posture.detect_kneeling, acting.detect_crying),
        ),
        (
            "lies down on the ground and afterwards gets up again",
            require_sequence(posture.detect_lying, posture.detect_floor_exit).add_clips(
                "113_08 114_11"
            ),
        ),
        (
            "picks up a box from the floor & carries it away",
            require_sequence(posture.detect_floor_pickup, manner.detect_carry),
        ),
        ("walk, don't run", require_absence(locomotion.detect_walk, locomotion.detect_run), 5),
        (
            "waves hello without getting up from the chair",
            require_absence(
                require_overlap(posture.detect_seated, acting.detect_wave), posture.detect_standing
            ),
        ),
        (
            "keeps his fists up but never throws a punch",
            require_absence(action.detect_guard, action.detect_punch, action.detect_kick),
            5,
        ),
    ],
)
