import pytest
from support import texts

from graphkb import config
from graphkb.text import languages

NOTES = {
    "german": ("Die Heizung wird jeden Herbst von einem Techniker gewartet", "Heizungen"),
    "spanish": ("Las facturas se pagan el primer lunes de cada mes", "pagaron"),
    "russian": ("Резервные копии хранятся на отдельном сервере", "серверами"),
    "arabic": ("وضعنا الكتاب على الرف العلوي", "كتاب"),
    "chinese": ("我们的猫对鱼过敏", "过敏"),
}


@pytest.mark.parametrize("language", NOTES)
def test_a_note_is_found_by_another_form_of_its_word_with_nothing_configured(kb, language):
    for text, _ in NOTES.values():
        kb.remember(text)
    text, query = NOTES[language]
    assert (languages.of(text), texts(kb, query)) == (language, [text])
    assert language in kb.status().to_json()


@pytest.mark.parametrize(
    "text", ["Die hard fans want a demo", "Set LA_PORT in de.json", "Lunch with José Müller", "ok"]
)
def test_english_with_a_foreign_look_is_english(text):
    assert languages.of(text) == "english"


@pytest.mark.slow
def test_the_model_follows_what_is_stored(model, kb):
    kb.remember("The cat is allergic to fish")
    kb.remember(NOTES["german"][0])
    assert kb.reindex().embeddings == config.DEFAULT_MODEL
    for language in ("spanish", "russian"):
        kb.remember(NOTES[language][0])
    assert texts(kb, "which food harms our pet?")[0] == "The cat is allergic to fish"  # whichever model is ready
    assert "multilingual" in kb.reindex().embeddings and "multilingual" in kb.status().embeddings
    assert texts(kb, "где хранится запасной архив данных?")[0] == NOTES["russian"][0]
    assert texts(kb, "when are invoices settled?")[0] == NOTES["spanish"][0]
