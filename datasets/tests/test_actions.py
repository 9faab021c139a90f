from replab_datasets.actions import spelling_key


def test_case_punctuation_and_the_encoding_of_an_accent_make_no_difference():
    assert spelling_key(" Push-Up ") == spelling_key("push_up") == "pushup"
    assert spelling_key("d\u00e9velopp\u00e9") == spelling_key("De\u0301veloppe\u0301")


def test_a_vowel_sign_tells_two_actions_apart():
    assert spelling_key("कूद") != spelling_key("कद")
