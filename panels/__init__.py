"""The Mambo tab of the 3D view's sidebar. Drawing only."""

from .bone_map import BoneList, BoneMapPanel, FaceList, FaceMapPanel
from .clips import ClipList, ClipSetPanel
from .dance import DancePanel, MusicPanel
from .directing import DirectPanel, TakesPanel, TimelinePanel
from .gesture import DeliveryPanel, GesturePanel
from .keys import CharacterPanel, KeysPanel
from .pins import PinList, ScenePanel
from .text import ExamplesPanel, TextModelPanel, TextPanel
from .training import TrainingPanel

CLASSES = [
    DancePanel,
    MusicPanel,
    TextPanel,
    ExamplesPanel,
    TextModelPanel,
    GesturePanel,
    DeliveryPanel,
    PinList,
    ScenePanel,
    DirectPanel,
    TakesPanel,
    TimelinePanel,
    ClipList,
    ClipSetPanel,
    KeysPanel,
    CharacterPanel,
    BoneList,
    BoneMapPanel,
    FaceList,
    FaceMapPanel,
    TrainingPanel,
]
