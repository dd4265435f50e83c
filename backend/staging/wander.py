"""Takes a performer who is never still, such as a dancer, through its stations."""

import numpy as np

from ..arrays import Array
from ..constraints.pins import Pin, list_carries
from ..constraints.targets import ConstraintTargets
from ..diffusion.smooth_root import smooth_trajectory
from ..motion import filters
from .routes import RoutePlanner
from .spots import place_station, resolve_grasp
from .stations import Stance, find_start, list_stations
from .timing import create_timing_error

MAX_SPEED = 1.0  # m/s
DRIFT_SIGMA_SECONDS = 1.5  # slower travel of its own is replaced by the route
SETTLING_SECONDS = 1.0  # over which its own travel and turns give way to a station
CORNER_SIGMA_SECONDS = 0.25


def route_through_stations(
    targets: ConstraintTargets, times: Array, positions: Array, headings: Array
) -> tuple[Array, Array, tuple[Pin, ...]]:
    """The root that keeps the quick moves of `positions` and `headings`, and the limbs' pins."""
    constraints, fps = targets.constraints, targets.fps
    frame_rate = 1 / float(np.median(np.diff(times)))
    stations = list_stations(targets)
    routes = RoutePlanner(constraints)
    stance = find_start(constraints, stations)
    headings = headings + stance.heading * (not len(constraints.keyframes))
    knot_times, knots = [np.array([constraints.first_frame / fps])], [np.array([stance.position])]
    is_fixed, is_turned = times <= knot_times[0][0], np.zeros(len(times), bool)
    turns, progress = np.zeros(len(times)), 0.0
    prop_heights = {c.put_down: c.pick_up.prop_height for c in list_carries(constraints.pins)}
    pins = [pin for pin in constraints.pins if pin not in constraints.body_pins]
    for station in stations:
        station = place_station(station, stance, routes, constraints, fps)
        assert station.positions is not None
        station_times, departure = station.frames / fps, knot_times[-1][-1]
        route = routes.find_route(stance.position, station.positions[0], stance.height, progress)
        if station.frames[0] <= constraints.first_frame:
            knot_times, knots = [], []
        elif (missing := route.length / MAX_SPEED - station_times[0] + departure) > 0:
            raise create_timing_error(station, route.length, missing, constraints, fps)
        else:
            routes.warn_if_blocked(route, station.description)
            knot_times.append(np.linspace(departure, station_times[0], len(route.points))[1:-1])
            knots.append(route.points[1:-1])
        knot_times.append(station_times)
        knots.append(station.positions)
        first, last = np.abs(times[:, None] - station_times[[0, -1]]).argmin(0)
        span = slice(first, last + 1)
        is_fixed[span] = True
        if station.headings is not None and station.limb_pins:
            required = np.interp(times[span], station_times, station.headings)
            turns[span] = np.unwrap(np.angle(np.exp(1j * (required - headings[span]))))
            is_turned[span] = True
        pins += [resolve_grasp(pin, station, prop_heights.get(pin, 0)) for pin in station.pins]
        progress += route.length
        stance = Stance(
            position=station.positions[-1], heading=stance.heading, height=route.heights[-1]
        )
    carrier = np.interp(times, np.concatenate(knot_times), np.concatenate(knots))
    wander = positions - smooth_trajectory(positions, DRIFT_SIGMA_SECONDS * frame_rate)
    result = smooth_trajectory(carrier, CORNER_SIGMA_SECONDS * frame_rate)
    result += wander * np.exp(1j * stance.heading)
    decay_frames = SETTLING_SECONDS * frame_rate
    result += filters.decay_offsets(carrier - result, is_fixed, decay_frames)
    return result, headings + filters.decay_offsets(turns, is_turned, decay_frames), tuple(pins)
