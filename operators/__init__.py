"""Each operator turns its properties into one call of `api`."""

from .clips import AddClips, ExportClipSet, GenerateClipSet, PlayClip, RemoveClip
from .dance import GenerateDance
from .directing import (
    AddHold,
    AddPrompt,
    AddSound,
    AddStyle,
    ArrangeGroup,
    FlipTake,
    GenerateTimeline,
    KeepTake,
    MarkBeats,
    MarkSections,
    NameStrips,
    Reproduce,
    RerollSection,
)
from .gesture import GenerateGesture
from .pins import AddPin, RemovePin
from .rigs import AddMannequin, ApplyMotion, CopyMotion, FindBoneMap, FindFaceMap
from .set_up import CancelSetUp, RemoveData, SetUp
from .text import BrowseActions, GenerateText
from .training import AddClip, StopTraining, Train

CLASSES = [
    GenerateDance,
    GenerateText,
    BrowseActions,
    GenerateGesture,
    GenerateTimeline,
    AddPrompt,
    AddSound,
    AddStyle,
    AddHold,
    AddClips,
    RemoveClip,
    PlayClip,
    GenerateClipSet,
    ExportClipSet,
    AddPin,
    RemovePin,
    NameStrips,
    FlipTake,
    KeepTake,
    MarkBeats,
    MarkSections,
    RerollSection,
    ArrangeGroup,
    Reproduce,
    ApplyMotion,
    CopyMotion,
    AddMannequin,
    FindBoneMap,
    FindFaceMap,
    Train,
    StopTraining,
    AddClip,
    SetUp,
    CancelSetUp,
    RemoveData,
]
