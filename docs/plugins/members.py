"""A griffe extension that shows a class's members as its users see them."""

import griffe

_TWIN_MAKERS = {"groundcall.core.blocking.blocking", "groundcall.core.blocking.threaded"}
_CACHED = "groundcall.core.cached.cached_property"


class Members(griffe.Extension):
    """Makes functions of twins such as `run = blocking(arun)`, and hides what `__init__` merely keeps."""

    def on_package(self, *, pkg, **_):
        _keep_only_async_labels(pkg)

    def on_module_members(self, *, mod, **_):
        _declare_twins(mod)

    def on_class_members(self, *, cls, **_):
        _declare_twins(cls)
        for name, member in list(cls.members.items()):
            if member.is_attribute and not member.docstring and _is_set_by_init(cls, member):
                cls.del_member(name)
            elif member.is_function and any(each.callable_path == _CACHED for each in member.decorators):
                attribute = griffe.Attribute(name, annotation=member.returns, docstring=member.docstring)
                cls.set_member(name, attribute)


def _keep_only_async_labels(owner):
    for member in owner.members.values():
        if not member.is_alias:
            member.labels &= {"async"}
            _keep_only_async_labels(member)


def _is_set_by_init(cls, attribute):
    init = cls.members.get("__init__")
    return init is not None and init.lineno <= attribute.lineno <= init.endlineno


def _declare_twins(owner):
    for name, member in list(owner.members.items()):
        value = member.value if isinstance(member, griffe.Attribute) else None
        if isinstance(value, griffe.ExprCall) and value.canonical_path in _TWIN_MAKERS:
            _declare_twin(owner, name, owner.members[str(value.arguments[0])])


def _declare_twin(owner, name, original):
    """The blocking one has the docstring, and the async one follows it."""
    twin = griffe.Function(
        name, parameters=griffe.Parameters(*original.parameters), returns=original.returns, parent=owner
    )
    plain, awaited = (twin, original) if "async" in original.labels else (original, twin)
    awaited.labels.add("async")
    if original.docstring:
        plain.docstring = original.docstring
        awaited.docstring = griffe.Docstring(f"The async form of `{plain.name}`.", parent=awaited)

    # Members are shown in the order in which they were set.
    owner.del_member(name)
    for member in list(owner.members.values()):
        del owner.members[member.name]
        for each in (plain, awaited) if member is original else (member,):
            owner.members[each.name] = each
