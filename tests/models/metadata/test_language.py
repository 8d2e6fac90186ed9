import pytest

from mainblock.models.metadata.language import read_locale

TEXTS = {
    "en": "The ferry leaves at six in the morning, and you can buy your ticket on board if the office is closed.",
    "de": "Die Fähre legt um sechs ab, und wenn das Büro nicht offen ist, kann man die Karte auch an Bord kaufen.",
    "fr": "Le bac part à six heures du matin, et vous pouvez acheter le billet sur le pont si le guichet est fermé.",
    "es": "El barco sale a las seis de la mañana, y el billete se puede comprar a bordo si la oficina está cerrada.",
    "pt": "O barco sai às seis da manhã, e você também pode comprar o bilhete a bordo se a loja do cais não abrir.",
    "pl": "Prom odpływa o szóstej, a bilet można kupić również na pokładzie, jeśli kasa nie jest już czynna.",
    "ru": "Паром идёт в шесть, и если касса закрыта, то билет также можно купить на борту, но только за наличные.",
    "uk": "Пором відходить о шостій, і якщо каса зачинена, то квиток також можна купити на борту, але це дорожче.",
    "el": "Το πλοίο φεύγει στις έξι το πρωί και το εισιτήριο αγοράζεται επί τόπου.",
    "ar": "تغادر العبارة في السادسة صباحا من الميناء إلى الجزيرة، ويمكن شراء التذكرة على متنها بعد الصعود.",
    "zh": "渡轮早上六点出发，售票处关门时可以用 App 在船上买票。",
    "ja": "フェリーは朝六時に出発します。切符は船内でも買えます。",
    "ko": "배는 아침 여섯 시에 출발하며 표는 배에서도 살 수 있습니다.",
    "th": "เรือออกเวลาหกโมงเช้า และสามารถซื้อตั๋วบนเรือได้",
}


@pytest.mark.parametrize("language", TEXTS)
@pytest.mark.parametrize("declared", [[], ["en-US"], ["zh-CN"], ["{{ lang }}"]])
def test_the_text_decides_whatever_is_declared(language, declared):
    assert read_locale(declared, TEXTS[language]).partition("-")[0] == language


def test_a_region_is_kept_only_with_its_language():
    assert read_locale(["en_GB"], TEXTS["en"]) == "en-gb"
    assert read_locale(["en-US"], TEXTS["de"]) == "de"


def test_a_declared_language_that_we_have_no_words_for_stands():
    assert read_locale(["eu"], "Ontzia goizeko seietan ateratzen da, eta txartela bertan eros daiteke.") == "eu"


@pytest.mark.parametrize("text", ["", "412.6 455.1 208.3", "XR-7 M8 bolt"])
def test_without_evidence_the_language_is_unknown(text):
    assert read_locale([], text) == ""
