"""Model-written caption templates for each event kind, in the syntax of `paraphrases.py`."""

from dataclasses import dataclass
from typing import Literal

_FORWARD = "(||forward|forwards|ahead|straight ahead|in a straight line|along|on|onward|away|off|across the room|down the path|towards the camera)"
_TO_SIDE = "(to the $|to % $|$|towards the $|toward % $|to the $ side|$ward|over to the $)"
_IN_CIRCLE = "(in a circle|around in a circle|in circles|in a @ circle|@ in a circle|in a circle to the $|@|around @|a @ (circle|lap|circuit)|in a (wide|large|small) circle|in a loop|around and around|around (a tree|a pole|something))"
_LEG, _ARM = "(with|with|using) % $ (leg|foot)", "(with|with|using) % $ (hand|arm)"
_GROUND, _SEAT = (
    "(the floor|the ground|the floor|the ground|the mat|the rug|the sand)",
    "(a chair|a chair|the chair|a stool|a bench|the couch|a throne|an armchair)",
)


# How a segment may be fitted to a length. A continuous one can be cropped anywhere, a repeatable one
# can be looped whole, and a holdable one can be extended with its last pose.
Timing = Literal["continuous", "repeatable", "holdable", "once"]


@dataclass(frozen=True, kw_only=True)
class Phrase:
    timing: Timing
    pattern: str  # alternatives, separated by semicolons
    weight: float = 1.0  # in sampling, relative to other kinds
    label_pattern: str = ""  # a regular expression that a clip's label must match


# Kinds that `events.py` detects by geometry.
GEOMETRIC_EVENTS = {
    "stand": Phrase(timing="continuous", pattern="(stand*|stay*|wait*|remain*|keep*|hold*) (still|in place|motionless|completely still|quietly|on the spot); idle*; idle (pose|stance); do* nothing; stand* (|there|idle|upright|at ease|and wait*); (stop*|halt*|pause*|freeze*) (|and stand* still|moving|in place); come* to a (halt|standstill|rest)", weight=1.5),
    "walk": Phrase(timing="continuous", pattern=f"walk* {_FORWARD}; walk* {_FORWARD} (|normally|casually|at a normal pace); (go*|move*|take* steps|step*|head*|advance*) (forward|ahead); (go* for|take*) a walk; (walk cycle|a normal walk); (start*|keep*|continue*) walking; walk* (in|out|over|home|to the door|along the sidewalk)", weight=3),
    "walk slowly": Phrase(timing="continuous", pattern=f"walk* {_FORWARD} (slowly|at a slow pace|very slowly|at a leisurely pace|without hurry); slowly (walk*|move*) (|forward); (stroll*|amble*|saunter*|trudge*|dawdle*) {_FORWARD}; a (slow|leisurely) (walk|stroll); take* slow steps forward"),
    "walk fast": Phrase(timing="continuous", pattern=f"walk* {_FORWARD} (fast|quickly|briskly|in a hurry|at a fast pace|rapidly|in a rush); quickly walk* (|forward); (hurry*|stride*|power walk*|speed walk*) {_FORWARD}; a (fast|quick|brisk) walk"),
    "run slowly": Phrase(timing="continuous", pattern=f"jog* {_FORWARD}; run* (|forward|slowly|at an easy pace); trot* (|along); (a|a light|a gentle) (jog|run); (go*|out) (jogging|running)"),
    "run": Phrase(timing="continuous", pattern=f"run* {_FORWARD}; jog* (quickly|forward); run cycle; (start*|begin*) (running|to run); break* into a run; run* (after someone|for the bus|to the door)", weight=1.5),
    "run fast": Phrase(timing="continuous", pattern=f"(sprint*|dash*|race*|bolt*|rush*|charge*|flee*) {_FORWARD}; run* {_FORWARD} (fast|quickly|very fast|at full speed|at top speed|flat out); (a fast run|a sprint)"),
    "back": Phrase(timing="continuous", pattern="(walk*|step*|move*|go*|pace*) (backward|backwards|back|in a backward direction); back* (up|away|off); (retreat*|reverse*|backpedal*); take* (|a few|several) steps (back|backwards); a (backward|reverse) walk", weight=1.5),
    "sidestep": Phrase(timing="continuous", pattern=f"(sidestep*|side step*|side-step*|(walk*|step*|move*|shuffle*|slide*) sideways|step*|shuffle*|strafe*|sidle*|scoot*) {_TO_SIDE}; take* (|a few|some) (side steps|steps|lateral steps) {_TO_SIDE}; (sidestep*|move* laterally|crab walk*) {_TO_SIDE}; ((walk*|step*) sideways|sidestep*)", weight=2.5),
    "crouch walk": Phrase(timing="continuous", pattern="(walk*|move* forward|sneak*|creep*|advance*) (crouched|while crouching|crouched down|low to the ground|in a crouch|while ducking|with bent knees, staying low); (crouch walk*|duck walk*|a crouched walk); creep* forward low"),
    "crawl": Phrase(timing="continuous", pattern=f"crawl* {_FORWARD}; crawl* (on all fours|on {_GROUND}|on (|%) hands and knees|through a tunnel|like a toddler); (walk*|move*) on (all fours|hands and knees)"),
    "walk circle": Phrase(timing="continuous", pattern=f"(walk*|walk*|pace*|stroll*|go*|wander*) {_IN_CIRCLE}; walk* (a loop|a circular path|a full circle|a lap|laps); circle* (around|@|the area|to the $)", weight=2.5),
    "run circle": Phrase(timing="continuous", pattern=f"(run*|jog*) {_IN_CIRCLE}; (run*|jog*) (laps|a loop|a circle|a lap)", weight=1.5),
    "walk corner": Phrase(timing="once", pattern=f"(walk*|walk* (forward|straight|along)) (and|and|,) (turn*|veer*|make* a turn|bear*|curve*|head*) {_TO_SIDE}; (turn*|veer*) (to the $|$) (while walking|mid-walk|as they walk); walk* (to the $|(around|round) a corner to the $|with a $ turn); (walk* and make*|walk* into) a (|sharp|90 degree) $ turn", weight=2),
    "run corner": Phrase(timing="once", pattern=f"(run*|jog*|run* forward) and (turn*|veer*|cut*) {_TO_SIDE}; turn* $ while running; run* to the $"),
    "walk return": Phrase(timing="once", pattern="walk* (|forward|away), turn* around and (walk* back|come* back|return*); (walk*|pace*) (back and forth|up and down|to and fro); walk* there and back; make* a u-turn"),
    "turn": Phrase(timing="holdable", pattern=f"(turn*|turn*|rotate*|pivot*|swivel*) {_TO_SIDE}; (turn*|rotate*|pivot*) (90 degrees|ninety degrees|on the spot|in place|a quarter) {_TO_SIDE}; (turn* to face|face*) (the $|$|% $); (make*|do*|) a (|90 degree) $ turn (|in place|on the spot); (stand* and turn*|turn* % body) {_TO_SIDE}", weight=3),
    "turn around": Phrase(timing="holdable", pattern="(turn*|turn*|pivot*|rotate*) (around|round|180 degrees|(|around) to face (the other way|the opposite direction|backwards|behind|away)|around to the $); (do*|make*) a (half turn|180|180 degree turn); (turn* % back|about turn|face* the other direction)", weight=2),
    "spin": Phrase(timing="repeatable", pattern="(spin*|twirl*|whirl*) (|around|round|in place|in a circle|@|to the $|on one spot|once); (turn*|rotate*|spin*) (360 degrees|a full circle in place|all the way round); do* a (full turn|spin|twirl|360|pirouette)", weight=1.5),
    "jump": Phrase(timing="repeatable", pattern="(jump*|jump*|leap*|hop*|spring*) (|up|in place|straight up|into the air|up high|once|upward|on the spot|vertically|as high as possible); (do*|) a (|single|vertical|high) jump", weight=2),
    "jump forward": Phrase(timing="repeatable", pattern="(jump*|leap*|hop*|bound*|spring*) (forward|forwards|ahead|far forward|across a gap|over a ditch); (do*|take*|make*|) a (long|broad|forward|standing long) (jump|leap)", weight=1.5),
    "jump back": Phrase(timing="repeatable", pattern="(jump*|leap*|hop*) (back|backward|backwards)", weight=0.5),
    "jump aside": Phrase(timing="holdable", pattern=f"(jump*|leap*|hop*|jump* sideways|dodge* with a jump) {_TO_SIDE}"),
    "jump turn": Phrase(timing="holdable", pattern="(jump*|leap*) and (turn*|spin*|twist*) (|around|in the air); do* a (spinning|twisting|turning) jump"),
    "bounce": Phrase(timing="continuous", pattern="(jump*|hop*|bounce*) (up and down|repeatedly|several times|over and over|up and down on the spot|many times in place|continuously); keep* (jumping|hopping); (bounce*|skip* rope|jump* rope)", weight=1.5),
    "jumping jacks": Phrase(timing="continuous", pattern="(do*|perform*|exercise* with|work* out with|) (|a few|a set of) (jumping jacks|jumping jacks|star jumps); a jumping jack", weight=1.5),
    "hop": Phrase(timing="continuous", pattern="(hop*|hop*|jump*|bounce*) (|around|forward) on (% $|one|only one) (foot|leg); (one-legged|single-leg) (hop|hops|hopping)", weight=1.5),
    "kick": Phrase(timing="repeatable", pattern=f"(kick*|kick* (something|out|forward|high|a ball|someone)|(do*|throw*|deliver*) a (|front|high|strong) kick) {_LEG}; (|a|do* a|throw* a) $ (|leg|foot|footed|front) kick; kick* % $ (leg|foot) (|out|forward|up); (kick*|do* a (|karate|martial arts) kick|kick* the air)", weight=2.5),
    "lift leg": Phrase(timing="holdable", pattern="(lift*|raise*|hold* up|bring* up|pick* up) % $ (leg|foot|knee) (||and hold* it|off the floor|in the air); (stand*|balance*) on one (leg|foot); (stand*|balance*) on % ~ (leg|foot); (hold*|keep*|) % $ (knee|leg|foot) (up|raised|in the air)", weight=2),
    "arms up": Phrase(timing="holdable", pattern="(raise*|lift*|put* up|hold* up|throw* up) (both|%|both of %) (arms|hands) (|above % head|overhead|in the air|to the sky|high); (|put*|hold*) (|both|%) (hands|arms) (up|in the air|overhead); (reach*|stretch*) (up|overhead|for the sky) with both (arms|hands)", weight=1.5),
    "arms out": Phrase(timing="holdable", pattern="(hold*|stretch*|spread*|extend*|open*|raise*) (both|%) arms (out to the sides|out wide|wide|sideways|to each side|out horizontally); (stand* in a|make* a|) t-pose; arms (outstretched|out to the sides|spread wide)", weight=1.2),
    "arm up": Phrase(timing="holdable", pattern=f"(raise*|lift*|put* up|hold* up) % $ (arm|hand) (||above % head|high|overhead|to the sky); reach* (up|overhead) {_ARM}; (put*|hold*|stretch*|) % $ (arm|hand) (up|in the air|raised); (raise*|put* up) (one|a|%) hand", weight=2.5),
    "wave": Phrase(timing="continuous", pattern=f"wave* (|hello|goodbye|hi|at someone|to somebody) {_ARM}; (wave* % $ (hand|arm)|a $ hand wave|(greet* someone|say* hello) {_ARM}); wave* (|hello|goodbye|at someone|a hand); (greet* someone|say* (hello|hi|goodbye))", weight=2.5),
    "punch": Phrase(timing="repeatable", pattern="(punch*|jab*|strike*|hit*|throw* a punch|punch* (forward|someone|the air)) (with|using) % $ (hand|fist|arm); (throw* a|land* a|a|) $ (|hand|handed|straight) (punch|jab|cross|hook); (punch*|throw* a punch)", weight=2.5),
    "to chair": Phrase(timing="holdable", pattern=f"sit* down (||on {_SEAT}|in a chair|at a table); (take*|have*) a seat; sit* (|on {_SEAT}); (settle*|sink*|ease* down|plop* down) (into|onto) {_SEAT}", weight=2.5),
    "from chair": Phrase(timing="holdable", pattern=f"(stand* up|get* up|rise*) (|from {_SEAT}|from sitting|from % seat|again); (get* (out of|off)|leave*) {_SEAT}; (rise* to % feet|stand* back up)", weight=1.5),
    "in chair": Phrase(timing="continuous", pattern=f"(sitting|seated|sit* still|stay* seated) (|on {_SEAT}|at a desk)", weight=0.6),
    "to floor": Phrase(timing="holdable", pattern=f"(sit*|sit* down|settle* down|take* a seat) on {_GROUND} (||with legs crossed|with legs out)", weight=1.2),
    "from floor": Phrase(timing="holdable", pattern=f"(stand* up|get* up|rise*) (|from {_GROUND}|from sitting on {_GROUND}|off {_GROUND})", weight=0.6),
    "in floor": Phrase(timing="continuous", pattern=f"(sitting|seated|sit* still) on {_GROUND}", weight=0.4),
    "to kneel": Phrase(timing="holdable", pattern=f"kneel* (|down) (|on {_GROUND}|to pray|before the king); (get* down|drop*|go* down|sink*) (on|to) (one knee|% knees); take* a knee", weight=1.2),
    "from kneel": Phrase(timing="holdable", pattern="(stand* up|get* up|rise*) (|from kneeling|from % knees)", weight=0.4),
    "in kneel": Phrase(timing="continuous", pattern=f"(kneeling|stay* on % knees) (|on {_GROUND})", weight=0.3),
    "to lie": Phrase(timing="holdable", pattern=f"(lie*|lay*) down (|on {_GROUND}|flat|to sleep|to rest|on % back); (lie*|sprawl*|go* to sleep|get* down flat) on {_GROUND}", weight=1.5),
    "from lie": Phrase(timing="holdable", pattern=f"(get* up|stand* up|rise*|get* to % feet|push* up to standing) (from {_GROUND}|from lying down|off {_GROUND}|after falling); (wake* up and stand*|get* up)", weight=1.5),
    "in lie": Phrase(timing="continuous", pattern=f"(lying|laying|lie* still|asleep|sleep*) (|on {_GROUND})", weight=0.5),
    "to squat": Phrase(timing="holdable", pattern="(crouch*|crouch*|squat*|duck*) (|down|low|down low|behind cover|and stay* there); (get*|go*|sink*|lower*) (|down) into a (crouch|squat); (take* cover|get* down low)", weight=1.5),
    "from squat": Phrase(timing="holdable", pattern="(stand* up|rise*|stand* back up) (|from a crouch|from a squat)", weight=0.4),
    "in squat": Phrase(timing="continuous", pattern="(crouching|squatting|stay* crouched) (|low|in place)", weight=0.3),
    "squats": Phrase(timing="repeatable", pattern="(do*|perform*|exercise* with|) (|some|bodyweight|a few) (squats|squats|knee bends); squat* (down and stand* back up|up and down|repeatedly); do* a squat", weight=1.2),
    "touch floor": Phrase(timing="repeatable", pattern="(bend* over|bend* down|bend* forward|reach* down) (|and touch* the floor|to touch % toes); touch* (% toes|the ground)"),
    "pick up": Phrase(timing="once", pattern=f"(pick* (something up|up (an object|a box|a ball|a pen|an item))) (|from {_GROUND}|off {_GROUND}); (pick* something up|reach* to the ground) {_ARM}; (bend* (down|over)|stoop*|reach* down) (to pick|and pick*) (something|it) up; (grab*|take*|lift*|retrieve*) (something|an object|a bag) (from|off) {_GROUND}", weight=2),
    "bow": Phrase(timing="once", pattern="bow* (|politely|deeply|down|to the crowd|in greeting|in thanks); (take*|give*|make*|) a (|polite|formal|low) bow; (bend* forward at the waist|lean* forward)", weight=1.5),
}  # fmt: skip


def _create_gait_phrase(label_pattern: str, adverbs: str, adjectives: str, verbs: str) -> Phrase:
    pattern = f"walk* (|forward) ({adverbs}); (a ({adjectives}) (|person's) walk|(a ({adjectives}) (person|man|woman)) (walks|walking)); ({verbs}) {_FORWARD}"
    return Phrase(timing="continuous", pattern=pattern, weight=0.4, label_pattern=label_pattern)


# Styles of locomotion that only a label can identify.
GAIT_STYLES = {
    "march": _create_gait_phrase("^march|soldiers march", "like a soldier|with high knees, marching", "marching|military", "march*|parade*"),
    "zombie": _create_gait_phrase("zombie|mummy|frankenstein", "like a zombie|like a mummy|like the undead", "zombie|undead", "a zombie (walks|shambles|lurches)|shamble*"),
    "limp": _create_gait_phrase("^limp|hurt leg|bad leg|wounded leg|hobble|painful", "with a limp|with an injured leg|in pain", "limping|injured|wounded", "limp*|hobble*"),
    "sneak": _create_gait_phrase("sneak(?! side)|creep|stealth", "stealthily|quietly|sneakily", "sneaky|stealthy", "sneak*|creep*|prowl*"),
    "tiptoe": _create_gait_phrase("^walk on toes$", "on tiptoe|on % toes", "tiptoe", "tiptoe*"),
    "drunk": _create_gait_phrase("drunk walk|stumble walk|clumsy", "drunkenly|like a drunk|unsteadily", "drunk|tipsy|clumsy", "stagger*|stumble*|lurch*"),
    "sad": _create_gait_phrase("^sad|depressed|mope", "sadly|with % head down|dejectedly", "sad|depressed|tired", "mope*|slouch*"),
    "happy": _create_gait_phrase("^happy|elated|^joy|excited walk|jaunt|bouncy", "happily|cheerfully|with a spring in % step", "happy|cheerful|bouncy", "prance*|walk* merrily"),
    "angry": _create_gait_phrase("with anger|stern", "angrily|furiously", "angry|furious", "stomp*|storm*"),
    "scared": _create_gait_phrase("^scared|careful walk", "fearfully|nervously|cautiously", "scared|frightened|nervous", "walk* warily"),
    "old": _create_gait_phrase("old man walk|elderly", "like an old man|frailly", "old|elderly|frail", "totter*"),
    "swagger": _create_gait_phrase("macho|cool|confident|attitude|strong man walk", "confidently|proudly|with swagger", "confident|proud|cool", "swagger*|strut*"),
    "robot": _create_gait_phrase("^robot|stiff walk", "like a robot|stiffly|mechanically", "robot|robotic|stiff", "a robot (walks|moves)"),
    "balance": _create_gait_phrase("arms out, +balancing|balance beam", "with arms out for balance|on a tightrope|along a narrow beam", "tightrope|balancing", "balance* on a beam"),
    "carry": _create_gait_phrase("^carry", "carrying a (suitcase|heavy bag)|with luggage", "laden", "carry* a (suitcase|bag|briefcase)"),
    "dribble": Phrase(timing="continuous", pattern=f"dribble* (|a ball|a basketball|the ball) {_FORWARD}; (play* basketball|basketball (dribble|dribbling)); (walk* while|) bouncing a (ball|basketball)", weight=1, label_pattern="basketball - forward dribble$"),
    "push": Phrase(timing="continuous", pattern="(push*|shove*) (something|a box|a heavy object|a cart|a car|a crate) (|forward)", weight=0.4, label_pattern="^push(ing on)? heavy"),
    "pull": Phrase(timing="continuous", pattern="(pull*|drag*|haul*) (something|a heavy object|a rope|a crate) (|backwards)", weight=0.3, label_pattern="^(pull|drag) heavy"),
}  # fmt: skip

# Activities that last while the hands are raised or moving.
ACTIVITIES = {
    "swim": Phrase(timing="continuous", pattern="swim* (|forward|in a pool|laps|through the water); (swim*|do*|) (|the) (breaststroke|breast stroke|freestyle|front crawl)", weight=1, label_pattern="^brea(st|k) stroke|^free style"),
    "box": Phrase(timing="continuous", pattern="(box*|spar*|shadowbox*|shadow box*|fight*|brawl*) (||with % fists|an opponent|in a ring); (throw* punches|punch* repeatedly|throw* a (flurry|combination) of punches) (|with both hands)", weight=1.2, label_pattern="^boxing|^punching"),
    "sword": Phrase(timing="continuous", pattern="(swing*|slash* with|fight* with|attack* with) a sword; (swordplay|sword fight|fence*)", weight=0.4, label_pattern="^swordplay"),
    "salsa": Phrase(timing="continuous", pattern="dance* (|the) salsa; (salsa|latin) (dance|dancing); dance* (|around|to music)", weight=0.6, label_pattern="^salsa|^lambada"),
    "ballet": Phrase(timing="continuous", pattern="(dance*|do*|perform*) ballet; (a ballerina dances|dance* gracefully|a ballet dance)", weight=0.4, label_pattern="^dance - .*(jete|pirouette|arabesque)"),
    "charleston": Phrase(timing="continuous", pattern="(dance*|do*) the charleston; (swing dance|dance* (|happily|energetically))", weight=0.4, label_pattern="^charleston|^lindy"),
    "sweep": Phrase(timing="continuous", pattern="(sweep*|mop*) (|the floor|with a broom); clean* the floor", weight=0.4, label_pattern="^sweep|^mop |pushing broom"),
    "wipe": Phrase(timing="continuous", pattern="(wash*|wipe*|clean*|scrub*) (a window|the wall|a mirror)", weight=0.3, label_pattern="(wash|clean)\\w* (a )?window"),
    "drink": Phrase(timing="continuous", pattern="(drink*|sip*) (|water|coffee|from a cup|from a bottle); take* a (drink|sip)", weight=0.4, label_pattern="^drink(ing)? (soda$|water|a soda|from)|^sipping|^chug"),
    "eat": Phrase(timing="continuous", pattern="eat* (|a meal|a sandwich|food|dinner)", weight=0.3, label_pattern="^eating"),
    "phone": Phrase(timing="continuous", pattern="(answer*|talk* on|pick* up) the phone; make* a phone call", weight=0.3, label_pattern="^answering"),
    "laugh": Phrase(timing="continuous", pattern="(laugh*|giggle*|chuckle*) (|hard|out loud|at a joke)", weight=0.3, label_pattern="^laugh"),
    "cry": Phrase(timing="continuous", pattern="(cry*|sob*|weep*) (|sadly|into % hands)", weight=0.3, label_pattern="^crying"),
    "talk": Phrase(timing="continuous", pattern="(talk*|explain* something|tell* a story|chat*|speak*) (|with % hands|and gesture*)", weight=0.4, label_pattern="^story|^conversation - explain with hand gestures$"),
    "argue": Phrase(timing="continuous", pattern="(argue*|quarrel*|rant*|shout*) (|angrily|with someone); gesture* angrily", weight=0.3, label_pattern="^quarrel|^arguing"),
    "stretch": Phrase(timing="continuous", pattern="stretch* (|% body|% muscles|and yawn*); (do* (some|) stretches|limber* up)", weight=0.4, label_pattern="^stretch(ing| and yawn| - )"),
    "yoga": Phrase(timing="continuous", pattern="(do*|practise*|) yoga; (do*|) a sun salutation", weight=0.3, label_pattern="^yoga|^sun salut"),
    "lunge": Phrase(timing="continuous", pattern="(do*|perform*|) lunges; lunge* (|forward)", weight=0.4, label_pattern="lunges"),
    "look": Phrase(timing="continuous", pattern="(look*|glance*) (around|about|from side to side); (search*|scan*) the area", weight=0.4, label_pattern="^look(ing)? around"),
    "shrug": Phrase(timing="continuous", pattern="shrug* (|% shoulders)", weight=0.3, label_pattern="^shrug"),
    "dig": Phrase(timing="continuous", pattern="(dig*|shovel*) (|a hole|dirt|with a spade)", weight=0.25, label_pattern="^digging"),
    "chop": Phrase(timing="continuous", pattern="(chop*|split*) wood; swing* an axe", weight=0.25, label_pattern="^chopping wood"),
    "hammer": Phrase(timing="continuous", pattern="hammer* (|a nail)", weight=0.25, label_pattern="^hammering"),
    "drum": Phrase(timing="continuous", pattern="(play* (|the) drums|drum*)", weight=0.25, label_pattern="drums$|^drumming"),
    "violin": Phrase(timing="continuous", pattern="play* (the|a) violin", weight=0.25, label_pattern="violin"),
    "monkey": Phrase(timing="continuous", pattern="(act*|move*) like (a monkey|an ape|a gorilla)", weight=0.25, label_pattern="^monkey$|^gorilla"),
    "chicken": Phrase(timing="continuous", pattern="(do* the chicken dance|(act*|flap* % arms) like a chicken)", weight=0.25, label_pattern="^chicken( dance)?$"),
}  # fmt: skip

# Actions with one fast swing of the arms.
SWINGS = {
    "golf": Phrase(timing="repeatable", pattern="(swing* a golf club|play* golf|hit* a golf ball|golf*); (a|take* a|do* a|) golf (swing|shot|drive|stroke)", weight=1, label_pattern="^swing$"),
    "throw": Phrase(timing="repeatable", pattern=f"(throw*|pitch*|toss*|fling*) (|a ball|something|a baseball|a rock|a football) (|forward|hard|overhand|far); (throw*|pitch*) (a ball|something) {_ARM}; (an overhand throw|a baseball pitch)", weight=1.5, label_pattern="^baseball pitch|^throw|and throw|^football"),
    "bat": Phrase(timing="repeatable", pattern="swing* a (|baseball) bat; (hit* a baseball|hit* a home run|a baseball swing)", weight=0.4, label_pattern="^baseball swing"),
}  # fmt: skip

# Actions in which the trunk is inverted and then upright again.
ACROBATICS = {
    "cartwheel": Phrase(timing="holdable", pattern="(do*|perform*|) a cartwheel; (cartwheel*|do* cartwheels)", weight=1, label_pattern="^cartwheels?$"),
    "backflip": Phrase(timing="holdable", pattern="(do*|perform*|) a (backflip|back flip|flip|somersault); flip* (|backwards)", weight=0.5, label_pattern="^backflip$|^bkwd summ|^monkey backflip"),
}  # fmt: skip

PHRASES = GEOMETRIC_EVENTS | GAIT_STYLES | ACTIVITIES | SWINGS | ACROBATICS
