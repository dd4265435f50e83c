"""The names of what can be pinned. .blend files store their order."""

HAND_PARTS = ("left_hand", "right_hand")
FOOT_PARTS = ("left_foot", "right_foot")
POSITION, SEAT, LOOK = "position", "seat", "look"
PICK_UP, PUT_DOWN = "pick_up", "put_down"

PIN_PARTS = {
    "left_hand": "The left wrist is at the object",
    "right_hand": "The right wrist is at the object",
    "left_foot": "The left ankle is at the object",
    "right_foot": "The right ankle is at the object",
    POSITION: "The character stands at the object, or passes it at that frame",
    SEAT: "The character sits on the object, facing its -Y",
    LOOK: "The character looks at the object",
}
PROP_ACTIONS = {
    "none": "The hand only goes to the object",
    PICK_UP: "The hand takes the object and carries it",
    PUT_DOWN: "The hand leaves what it carries at the object",
}
