import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engrain.clients import jsonc

_TEXTS = st.sampled_from(["a", "b", "//", "/*", '",}', "é"])
_VALUES = st.recursive(
    st.none() | st.integers(2, 5) | _TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_TEXTS, inner, max_size=3),
    max_leaves=8,
)
_OBJECTS = st.dictionaries(_TEXTS, _VALUES, max_size=4)


@given(_OBJECTS, _OBJECTS, st.sampled_from([None, 2, "\t"]))
def test_a_patched_text_holds_the_new_value_with_or_without_comments(old, new, indent):
    text = json.dumps(old, indent=indent)
    assert json.loads(jsonc.patch(text, new)) == new
    assert jsonc.loads(jsonc.patch(text.replace("\n", " // note\n"), new)) == new


def test_adding_and_removing_gives_back_the_same_text():
    text = '// top\n{\n  "a": [\n    1 // one\n  ], /* b */\n  "c": 1.50 // last\n}\n'
    added = jsonc.patch(text, {"a": [1, 2], "c": 1.5, "d": {}})
    assert added == '// top\n{\n  "a": [\n    1, // one\n    2\n  ], /* b */\n  "c": 1.50, // last\n  "d": {}\n}\n'
    assert jsonc.patch(added, jsonc.loads(text)) == text


@pytest.mark.parametrize("text", ["{", '{"a" 1}', '{"a": 1 "b": 2}', "{a: 1}", "[,]", "{} {}", "/* {}", "[" * 5000])
def test_malformed_text_is_refused_with_its_line(text):
    with pytest.raises(ValueError, match="line 1"):
        jsonc.loads(text)
