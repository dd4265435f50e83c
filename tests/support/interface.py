"""Runs `draw`, `invoke` and `modal` methods, which Blender never calls without a window.

The methods are the add-on's own. The layout and window manager that they receive record each call,
after validating it against the RNA of the running Blender.
"""

import inspect
from dataclasses import dataclass, field
from types import MethodType, SimpleNamespace

import bpy

PARAMETER_TYPES = {"BOOLEAN": bool, "INT": int, "FLOAT": (int, float), "STRING": str}
# The arguments of layout functions that hold a struct, and the name of one of its properties.
PROPERTY_ARGUMENTS = (
    ("data", "property"),
    ("search_data", "search_property"),
    ("dataptr", "propname"),
    ("active_dataptr", "active_propname"),
)


def check_value(definition, value):
    """`definition` is an RNA property or function parameter."""
    message = f"{definition.identifier} cannot be {value!r}"
    if definition.type == "ENUM":
        assert value in definition.enum_items, message
    elif definition.type in PARAMETER_TYPES:
        assert isinstance(value, PARAMETER_TYPES[definition.type]), message
    if definition.type in ("INT", "FLOAT"):
        assert definition.hard_min <= value <= definition.hard_max, message


def bind_arguments(rna_type, function_name, positional, keywords):
    """Validates a call of an RNA function, and returns its arguments by name."""
    functions = rna_type.bl_rna.functions
    assert function_name in functions, f"{rna_type.__name__} has no function {function_name}"
    parameters = functions[function_name].parameters
    required_names = [
        item.identifier for item in parameters if item.is_required and not item.is_output
    ]
    assert len(positional) <= len(required_names), "optional arguments are keyword-only"
    arguments = dict(zip(required_names, positional, strict=False)) | keywords
    assert set(required_names) <= set(arguments), f"{function_name} requires {required_names}"
    for name, value in arguments.items():
        assert name in parameters, f"{function_name} has no parameter {name}"
        check_value(parameters[name], value)
    return arguments


def get_operator(idname):
    category, name = idname.split(".")
    assert name in dir(getattr(bpy.ops, category)), f"there is no operator {idname}"
    return getattr(getattr(bpy.ops, category), name)


class Button:
    """The result of `layout.operator`, on which the operator's properties are set."""

    def __init__(self, idname, text):
        operator = get_operator(idname)
        vars(self).update(idname=idname, text=text, properties={}, _operator=operator)

    def __setattr__(self, name, value):
        definitions = self._operator.get_rna_type().properties
        assert name in definitions, f"{self.idname} has no property {name}"
        check_value(definitions[name], value)
        self.properties[name] = value

    def click(self):
        """Executes the operator with the button's properties."""
        return self._operator(**self.properties)


@dataclass
class Drawing:
    """Everything that one `draw` method added to its layout and sublayouts."""

    calls: list = field(default_factory=list)  # the function name and arguments of each call
    buttons: list = field(default_factory=list)

    def get_arguments(self, function_name):
        return [arguments for name, arguments in self.calls if name == function_name]

    def get_button(self, idname, text=None):
        (button,) = [
            button
            for button in self.buttons
            if button.idname == idname and text in (None, button.text)
        ]
        return button

    @property
    def labels(self):
        return [arguments["text"] for arguments in self.get_arguments("label")]

    @property
    def property_names(self):
        return [arguments["property"] for arguments in self.get_arguments("prop")]

    @property
    def operator_names(self):
        return [button.idname for button in self.buttons]


class RecordingLayout:
    def __init__(self, drawing):
        vars(self)["_drawing"] = drawing

    def __setattr__(self, name, value):
        definitions = bpy.types.UILayout.bl_rna.properties
        assert name in definitions, f"UILayout has no property {name}"
        check_value(definitions[name], value)

    def __getattr__(self, function_name):
        return lambda *positional, **keywords: self._record(function_name, positional, keywords)

    def _record(self, function_name, positional, keywords):
        arguments = bind_arguments(bpy.types.UILayout, function_name, positional, keywords)
        if function_name == "operator_menu_enum":
            rna_type = get_operator(arguments["operator"]).get_rna_type()
            assert rna_type.properties[arguments["property"]].type == "ENUM"
            return None
        for struct_argument, name_argument in PROPERTY_ARGUMENTS:
            if name_argument in arguments:
                struct, name = arguments[struct_argument], arguments[name_argument]
                assert name in struct.bl_rna.properties, f"{struct} has no property {name}"
        if function_name == "template_list":
            list_name = arguments["listtype_name"]
            assert hasattr(bpy.types, list_name), f"there is no list {list_name}"
        self._drawing.calls.append((function_name, arguments))
        if function_name == "operator":
            self._drawing.buttons.append(Button(arguments["operator"], arguments.get("text")))
            return self._drawing.buttons[-1]
        return RecordingLayout(self._drawing)


class InstanceProxy:
    """Serves as `self` for the methods of a registered class, which only Blender can instantiate.

    Attributes are looked up in `attributes`, then on the class, then on `struct`.
    """

    def __init__(self, registered_class, struct=None, **attributes):
        self._registered_class = registered_class
        self._struct = struct
        vars(self).update(attributes)

    @property
    def __class__(self):  # lets the methods call super()
        return self._registered_class

    def __getattr__(self, name):
        attribute = inspect.getattr_static(self._registered_class, name, None)
        if inspect.isfunction(attribute):
            return MethodType(attribute, self)
        if hasattr(self._struct, name):
            return getattr(self._struct, name)
        return getattr(self._registered_class, name)


def draw_class(registered_class, struct=None):
    """Runs the `draw` method of a panel, or of preferences whose values are in `struct`."""
    drawing = Drawing()
    InstanceProxy(registered_class, struct, layout=RecordingLayout(drawing)).draw(bpy.context)
    return drawing


def draw_list_item(list_arguments, item):
    """Runs `draw_item` for one item of the list that a `template_list` call describes."""
    drawing = Drawing()
    InstanceProxy(getattr(bpy.types, list_arguments["listtype_name"])).draw_item(
        bpy.context,
        RecordingLayout(drawing),
        list_arguments["dataptr"],
        item,
        0,
        list_arguments["active_dataptr"],
        list_arguments["active_propname"],
    )
    return drawing


class RecordingWindowManager:
    """Has one window with one area."""

    def __init__(self):
        self.timers = []
        self.modal_handlers = []
        self.file_browsers = []
        self.redraw_count = 0
        area = SimpleNamespace(tag_redraw=self._count_redraw)
        self.windows = [SimpleNamespace(screen=SimpleNamespace(areas=[area]), modal_operators=[])]

    def _count_redraw(self):
        self.redraw_count += 1

    def event_timer_add(self, *positional, **keywords):
        timer = bind_arguments(bpy.types.WindowManager, "event_timer_add", positional, keywords)
        self.timers.append(timer)
        return timer

    def event_timer_remove(self, timer):
        self.timers.remove(timer)

    def modal_handler_add(self, operator):
        self.modal_handlers.append(operator)

    def fileselect_add(self, operator):
        self.file_browsers.append(operator)


class InteractiveOperator:
    """One interactive run of an operator. Properties that are not given have their defaults."""

    def __init__(self, idname, **properties):
        rna_type = get_operator(idname).get_rna_type()
        defaults = {
            definition.identifier: definition.default
            for definition in rna_type.properties
            if definition.type not in ("POINTER", "COLLECTION")
        }
        for name, value in properties.items():
            check_value(rna_type.properties[name], value)
        self.reports = []  # the level and message of each report
        self.window_manager = RecordingWindowManager()
        self.window = self.window_manager.windows[0]
        self.operator = InstanceProxy(
            bpy.types.Operator.bl_rna_get_subclass_py(rna_type.identifier),
            report=self._record_report,
            **defaults | properties,
        )
        self.context = InstanceProxy(
            bpy.types.Context, bpy.context, window_manager=self.window_manager, window=self.window
        )

    def _record_report(self, levels, message):
        (level,) = levels
        self.reports.append((level, message))

    def invoke(self):
        return self.operator.invoke(self.context, create_event("LEFTMOUSE", "RELEASE"))

    def send_event(self, event_type, value="NOTHING"):
        assert self.window_manager.modal_handlers, "the operator has added no modal handler"
        status = self.operator.modal(self.context, create_event(event_type, value))
        if status & {"FINISHED", "CANCELLED"}:
            self.window_manager.modal_handlers.clear()
        return status


def create_event(event_type, value):
    check_value(bpy.types.Event.bl_rna.properties["type"], event_type)
    check_value(bpy.types.Event.bl_rna.properties["value"], value)
    return SimpleNamespace(type=event_type, value=value)
