from engine.base.masking import Masker


def test_a_private_value_is_hidden_and_never_given_back():
    masker = Masker({"TOKEN": "open-sesame"}, private={"llm.key": "sk-123456789"})
    masked = masker.mask(["open-sesame", "a sk-123456789 b"])
    assert masked == ["[secret:TOKEN]", "a [secret:llm.key] b"]
    assert masker.mask(masked) == masked
    assert masker.unmask(masked) == ["open-sesame", "a [secret:llm.key] b"]


def test_a_guess_at_the_start_of_a_private_value_is_not_confirmed():
    masker = Masker({"TOKEN": "open-sesame"}, private={"llm.key": "sk-123456789"})
    assert masker.text("open-s… sk-1234…") == "[secret:TOKEN]… sk-1234…"
