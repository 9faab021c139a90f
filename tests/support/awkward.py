"""Values that have broken one program or another. test_bad_input.py has those that no view ever sees."""

AWKWARD_TEXT = ["", "-1", "²", "nan", "1e308", "9" * 19, "é/:" * 150]
AWKWARD_JSON = [None, True, -1, 2**62, 1e308, "", "nan", "é/" * 200, [None], [[]], {"a": {}}]
