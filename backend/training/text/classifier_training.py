"""Trains the action classifier on paraphrases of the catalog. They are all model-written."""

import random

import numpy as np
import torch
from torch import nn

from ...arrays import Array
from ...encoders.text_encoder import TextEncoder
from ...text.classifier import NO_ACTION, SEVERAL_ACTIONS, pad_text_features
from ...text.model import TextModel
from ...text.spelling import join_stems
from .catalog import CatalogEntry
from .paraphrases import SETTINGS, SUBJECTS, fill_placeholders, sample_caption
from .phrases import PHRASES

CAPTIONS_PER_ACTION = 115
NAME_REPETITIONS = 4
SHORT_FORM_REPETITIONS = 12
PURPOSE_FRACTION = 0.04
MAX_WEIGHT = 5
REPLAY_CAPTIONS_PER_ACTION = 5
TAUGHT_CAPTIONS_PER_ACTION = 40
EXTENSION_STEP_COUNT = 150
MODIFIER_PROBABILITY = 0.25
MOOD_PROBABILITY = 0.12
LAYERED_PAIR_PROBABILITY = 0.4
EPOCH_COUNT = 6
BATCH_SIZE = 256
CONNECTORS = (" and ", " and ", ", ", ", ", " while ", " as ", " with ", " before ")
MODIFIERS = (
    "slowly|quickly|gently|hard|a little|a bit|carefully|casually|calmly|firmly|dramatically|"
    "eagerly|at him|at her|at the guard|to the left|to the right|with the left hand|"
    "with the right hand|forward|over there|for the shot|on the spot|briefly|really well|"
    "like a pro|towards the door|down the street|in the corner|at the crowd|once more|real fast|"
    "animation|anim|loop|cycle|for a game|for a cutscene|pose|emote|in place|toward the camera|"
    "repeatedly|politely|softly|vigorously|awkwardly|theatrically|with feeling|without warning|"
    "to a friend|at the enemy|at the stranger|at the sight of it|for real|in slow motion"
)
MOODS = (
    "sadly|angrily|happily|nervously|wearily|proudly|excitedly|shyly|in anger|in fear|in surprise|"
    "in disgust|with joy|in despair|impatiently|sarcastically|desperately|thoughtfully|lazily"
)
PURPOSES = (
    "get a better look|examine the body|see who it is|say goodbye|show respect|catch the train|"
    "avoid being seen|make a point|check the room|greet a friend|find the key|keep warm|"
    "warn the others|take a break|read the sign|stop the thief|open the gate|hide his fear"
)
# Fragments that are left over when a prompt is split, and that name no action by themselves.
NON_ACTIONS = (
    "(a|an|the|his|her) (friend|stranger|smile|grin|hat|coat|dog|partner|plan|look|attitude);"
    "(happy|sad|proud|surprised|relieved|bored|amused|calm|worried|determined|satisfied);"
    "(knees|feet|hands|arms|legs|shoulders|down|up|forth|fro|left|right|back|out|arrow|shield);"
    "(continues|begins|proceeds|tries|manages|is|does|goes on|the|his|her|then|it|them);"
    "(both hands|one hand|left hand|right hand|the left leg|right foot|all % might|confidence);"
    "(a person|someone|the character|dr jones|mr smith|captain lee|the old man|a woman)"
)


def list_patterns(entry: CatalogEntry) -> list[str]:
    kinds = [kind for kind in (entry.clips.get("event"), entry.phrase) if kind in PHRASES]
    patterns = [entry.text, *(PHRASES[kind].pattern for kind in kinds)]
    return [part for pattern in patterns if pattern for part in pattern.split(";")]


def list_action_stems(entry: CatalogEntry) -> str:
    texts = [entry.name, entry.short, *entry.captions, *list_patterns(entry)]
    return join_stems(text.lower() for text in texts)


def list_neutral_stems() -> str:
    return join_stems([MODIFIERS, MOODS, SUBJECTS, SETTINGS, "clockwise counterclockwise"])


def sample_action_caption(entry: CatalogEntry, rng: random.Random) -> str:
    patterns = list_patterns(entry)
    if not patterns:  # a user's words stay text
        caption = rng.choice([entry.name, *entry.captions])
        return rng.choice([caption, f"{caption} {rng.choice(MODIFIERS.split('|'))}"])
    pattern = rng.choice([entry.name, *patterns])
    if rng.random() < MODIFIER_PROBABILITY:
        pattern += f" ({MODIFIERS})"
    elif (
        not (entry.family or entry.role or "talk" in entry.name) and rng.random() < MOOD_PROBABILITY
    ):
        pattern += f" ({MOODS})"  # a mood selects another gait or talk, but not another punch
    return sample_caption(fill_placeholders(pattern, rng.choice(["left", "right"])), rng)


def sample_labelled_captions(
    entries: list[CatalogEntry], captions_per_action: int = CAPTIONS_PER_ACTION
) -> list[tuple[str, int]]:
    """Captions with their classes. `entries` are those of the model's actions."""
    rng = random.Random(0)
    indices = range(len(entries))
    examples = [(e.name, i) for i, e in enumerate(entries) for _ in range(NAME_REPETITIONS)]
    for index, entry in enumerate(entries):
        count = round(captions_per_action * max(min(entry.weight, MAX_WEIGHT), 0.6) ** 0.5)
        examples += [(sample_action_caption(entry, rng), index) for _ in range(count)]
        examples += [
            (sample_caption(pattern, rng), index)
            for side in ("left", "right")
            for pattern in filter(None, fill_placeholders(entry.short, side).split(";"))
            for _ in range(SHORT_FORM_REPETITIONS)
        ]
    single_count = len(examples)
    for text, index in rng.sample(examples, round(PURPOSE_FRACTION * single_count)):
        purpose = sample_caption(f"({PURPOSES})", rng)
        examples.append((f"{text} to {purpose}", index))
    weights = [min(entry.weight, MAX_WEIGHT) for entry in entries]
    hosts = [i for i in indices if entries[i].timing == "gait" or entries[i].role == "idle"]
    layers = [i for i in indices if entries[i].layer]
    for _ in range(single_count // 4):
        parts = rng.choices(indices, weights, k=rng.choice([2, 2, 2, 3]))
        if hosts and layers and rng.random() < LAYERED_PAIR_PROBABILITY:
            parts = rng.sample([rng.choice(hosts), rng.choice(layers)], 2)
        if len(set(parts)) == len(parts):
            first, *others = (sample_action_caption(entries[part], rng) for part in parts)
            text = first + "".join(rng.choice(CONNECTORS) + other for other in others)
            examples.append((text, SEVERAL_ACTIONS))
    patterns = [
        *NON_ACTIONS.split(";"),
        *(f"({words})" for words in (MODIFIERS, SETTINGS, SUBJECTS)),
    ]
    examples += [
        (sample_caption(rng.choice(patterns), rng), NO_ACTION) for _ in range(single_count // 25)
    ]
    return examples


def fit_action_classifier(
    model: TextModel, encoder: TextEncoder, examples: list[tuple[str, int]]
) -> Array:
    """Trains `model.classifier`. Returns the sentence embeddings of the actions' captions."""
    texts = sorted({text for text, _ in examples})
    features, embeddings = {}, {}
    for start in range(0, len(texts), 4096):
        chunk = texts[start : start + 4096]
        for text, rows in zip(chunk, encoder.encode_texts(chunk), strict=True):
            features[text] = model.normalize_text_features(rows).astype(np.float16)
            embeddings[text] = rows[0, : model.config.encoder_width].copy()

    classifier = model.classifier.train()
    labels = torch.tensor([label for _, label in examples]) % classifier.output.out_features
    # Batches of similar lengths waste little on padding.
    lengths = np.array([len(features[text]) for text, _ in examples])
    rng = np.random.default_rng(0)
    batch_count = max(len(examples) // BATCH_SIZE, 1)
    optimizer = torch.optim.AdamW(classifier.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, EPOCH_COUNT * batch_count)
    for _ in range(EPOCH_COUNT):
        batches = np.array_split(np.argsort(lengths + rng.normal(0, 3, len(lengths))), batch_count)
        for batch_index in rng.permutation(batch_count):
            batch = batches[batch_index]
            logits = classifier(pad_text_features([features[examples[i][0]] for i in batch]))
            optimizer.zero_grad()
            nn.functional.cross_entropy(logits, labels[batch], label_smoothing=0.02).backward()
            optimizer.step()
            schedule.step()
    classifier.eval()
    return np.array([embeddings[text] for text, label in dict(examples).items() if label >= 0])


def extend_action_classifier(
    model: TextModel, encoder: TextEncoder, entries: list[CatalogEntry], new_indices: list[int]
) -> None:
    """Trains only the classes of `new_indices`, so that the others keep their logits."""
    rng = random.Random(0)
    examples = sample_labelled_captions(entries, REPLAY_CAPTIONS_PER_ACTION)
    for index in new_indices:
        examples += [
            (sample_action_caption(entries[index], rng), index)
            for _ in range(TAUGHT_CAPTIONS_PER_ACTION)
        ]
    texts = sorted({text for text, _ in examples})
    rows = [model.normalize_text_features(rows) for rows in encoder.encode_texts(texts)]
    classifier = model.classifier.eval()
    labels = torch.tensor([label for _, label in examples]) % classifier.output.out_features
    with torch.no_grad():
        text_indices = np.searchsorted(texts, [text for text, _ in examples])
        features = classifier.extract_features(pad_text_features(rows))[text_indices]
        logits = classifier.output(features)
        logits[:, new_indices] = -torch.inf
        # The old classes matter only through the sum of their probabilities.
        old_logit = logits.logsumexp(1, keepdim=True)
    targets = (labels[:, None] == torch.tensor(new_indices)).float()
    targets = torch.cat([targets, 1 - targets.sum(1, keepdim=True)], dim=1)
    output = nn.Linear(features.shape[1], len(new_indices))
    optimizer = torch.optim.AdamW(output.parameters(), 3e-3, weight_decay=0.05)
    for _ in range(EXTENSION_STEP_COUNT):
        optimizer.zero_grad()
        new_logits = torch.cat([output(features), old_logit], dim=1)
        nn.functional.cross_entropy(new_logits, targets).backward()
        optimizer.step()
    with torch.no_grad():
        classifier.output.weight[new_indices] = output.weight
        classifier.output.bias[new_indices] = output.bias
