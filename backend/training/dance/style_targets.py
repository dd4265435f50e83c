"""What each style is asked for when it is sampled. Training stores these in the model file."""

from ...dance.conditioning import StyleTargets

# Fitted to the shipped weights' takes, for beat lift, variety, jerk and skate together.
# The columns are groove, spread, energy, temperature and guidance.
STYLE_TARGETS = {
    "ballet_jazz": StyleTargets(0.50, 19.4, -0.00, 0.78, 6.7),
    "break": StyleTargets(0.30, 16.3, -0.21, 0.78, 2.4),
    "house": StyleTargets(0.30, 22.4, -0.05, 1.00, 5.5),
    "krump": StyleTargets(0.50, 19.1, 0.26, 0.88, 6.1),
    "la_hip_hop": StyleTargets(0.41, 24.8, 0.04, 0.88, 3.9),
    "lock": StyleTargets(0.24, 22.0, -0.01, 0.88, 4.5),
    "middle_hip_hop": StyleTargets(0.23, 18.6, -0.29, 0.78, 4.1),
    "pop": StyleTargets(0.30, 22.6, 0.54, 0.88, 3.9),
    "street_jazz": StyleTargets(0.32, 23.6, 0.54, 0.78, 3.9),
    "waack": StyleTargets(0.28, 22.4, 0.07, 0.83, 4.5),
}
