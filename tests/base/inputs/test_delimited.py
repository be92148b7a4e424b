from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from rt_platform.base.inputs import delimited
from rt_platform.errors import InputError
from support.inputs import read

LINES = st.sampled_from(
    [
        *["1,2", '"1","a,b"', '1,"a""b"', ",", "", "student_id,rating"] * 3,
        *(" ", '1, "2"', '1,"a\nb"', '1,"a"b', '1,a"b', '1,"2', "1", "1,2,", "1,2\0"),
    ]
)


@settings(max_examples=40)
@given(st.lists(LINES, max_size=6), st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from([4, 99]))
def test_arrow_splits_text_as_the_csv_module_does(tmp_path_factory, lines, end, stretch):
    def outcome():
        try:
            return read(folder, end.join(["student_id,rating", "0,0", *lines])).to_csv()
        except InputError:
            return "refused"

    folder = tmp_path_factory.mktemp("text")
    with patch.object(delimited, "STRETCH_CHARACTERS", stretch):
        found = outcome()
    with patch.object(delimited, "_split", return_value=[]):
        assert found == outcome()
