"""Numbers and units across languages."""

import time

import pytest

from headdiv_fairseq._language.differences import differences

SAME = [
    ("The firm lost $2.5 billion in 2019.", "de", "Die Firma verlor 2019 2,5 Milliarden Dollar."),
    ("The firm lost $2.5 billion.", "de", "Die Firma verlor 2,5 Mrd. US-Dollar."),
    ("The firm lost £6 million.", "cs", "Firma ztratila 6 milionů liber."),
    ("The firm lost £6 million.", "ro", "Firma a pierdut 6 milioane de lire."),
    ("It costs 6 pounds.", "de", "Es kostet 6 £."),
    ("There are 3 new cases.", "fr", "Il y a 3 nouveaux cas."),
    ("The firm lost $2.5bn.", "de", "Die Firma verlor 2,5 Milliarden $."),
    ("The firm lost $2.5 billion.", "fr", "La société a perdu 2,5 milliards de dollars."),
    ("The firm lost 2.5 billion dollars.", "zh", "公司损失了25亿美元。"),
    ("2 million people", "de", "2.000.000 Menschen"),
    ("It opens at 9:30 pm.", "de", "Es öffnet um 21.30 Uhr."),
    ("It opens at 9:30 p.m.", "fr", "Il ouvre à 21 h 30."),
    ("It opens at 3 pm.", "de", "Es öffnet um 15:00 Uhr."),
    ("It costs twelve dollars.", "de", "Es kostet 12 Dollar."),
    ("It costs 12 euros.", "de", "Es kostet zwölf Euro."),
    ("two hundred guests", "de", "200 Gäste"),
    ("a 3-day trip", "de", "eine dreitägige Reise"),
    ("The two men left.", "de", "Die beiden Männer gingen."),
    ("1,500.25 feet", "de", "1.500,25 Fuß"),
    ("12,000 people", "fr", "12 000 personnes"),
    ("They won 3-2 on 05/12/2020.", "de", "Sie gewannen am 12.05.2020 mit 3:2."),
    ("8 percent", "de", "8 %"),
    ("23 kilograms over 5 miles", "de", "23 kg über 5 Meilen"),
    ("from 5 to 7 metres", "de", "von 5 bis 7 Metern"),
    ("At 5 in the morning", "de", "Um 5 am Morgen"),
    ("It is 2.5 in 1,000.", None, "Es ist 2,5 in 1.000."),
    ("It weighs 23 kilograms.", "de", "Es wiegt 23 Kilo."),
    ("It shuts at noon.", "de", "Es schließt um 12 Uhr."),
    ("In 2012 118,800 came.", "de", "2012 kamen 118.800."),
    ("It was sent on March 5, 2023.", "de", "Es wurde am 05.03.2023 verschickt."),
    ("It began on 2021-09-14.", "de", "Es begann am 14. September 2021."),
    ("It began on 14 September 2021.", "zh", "始于2021年9月14日。"),
    ("It ends on 1/31/24.", "cs", "Končí 31. ledna 2024."),
    ("It is open 2-4 pm.", "de", "Es ist von 14 bis 16 Uhr geöffnet."),
    ("It leaves at 7 pm.", "zh", "晚上7点出发。"),
    ("We meet at half past six.", "de", "Wir treffen uns um halb sieben."),
    ("We meet at half past six.", "de", "Wir treffen uns um 6:30 Uhr."),
    ("We meet at 6:30.", "cs", "Sejdeme se v půl sedmé."),
    ("in the 1980s", "de", "in den 80er Jahren"),
    ("in the 1980s", "zh", "20世纪80年代"),
    ("Half a million people came.", "de", "500.000 Menschen kamen."),
    ("100k people", "zh", "10万人"),
    ("5 to 6 million people", "zh", "500万至600万人"),
    ("30% of them", "zh", "其中30％"),
    ("The limit is 50 km/h.", "de", "Das Limit liegt bei 50 Stundenkilometern."),
    ("1. Open the door.", "de", "Öffne die Tür."),
    ("It may rain in July.", "cs", "V červenci může pršet."),
    ("room 42", "ar", "غرفة ٤٢"),
]
DIFFERENT = [
    ("It is 240 feet tall.", "de", "Es ist 240 Meter hoch.", [("unit", "240 Meter")]),
    ("It is 3 miles away.", "de", "Es ist 3 km entfernt.", [("unit", "3 km")]),
    ("It is five miles away.", "fr", "C'est à cinq kilomètres.", [("unit", "cinq kilomètres")]),
    ("It costs $5.", "de", "Es kostet 5 Euro.", [("unit", "5 Euro")]),
    ("It weighs 23 kilograms.", "de", "Es wiegt 23.", [("unit", "23")]),
    ("It costs 5.", "de", "Es kostet 5 Euro.", [("unit", "5 Euro")]),
    ("in 5 days", "de", "in 5 Wochen", [("unit", "5 Wochen")]),
    ("2.5 billion people", "de", "2,5 Billionen Menschen", [("number", "2,5 Billionen")]),
    ("2.5 billion people", "de", "2,5 Menschen", [("number", "2,5")]),
    ("Gate 14 is shut.", "de", "Tor 41 ist zu.", [("number", "41")]),
    ("Gate 14 is shut.", "de", "Das Tor ist zu.", [("number", None)]),
    ("The gate is shut.", "de", "Tor 14 ist zu.", [("number", "14")]),
    ("It took eleven days.", "de", "Es dauerte Tage.", [("number", None)]),
    ("twelve guests", "de", "elf Gäste", [("number", "elf")]),
    ("at 9:30 am", "de", "um 21.30 Uhr", [("number", "21.30")]),
    ("It was -5 outside.", "de", "Es war 5 draußen.", [("number", "5")]),
    ("1,500 guests", "de", "1,5 Gäste", [("number", "1,5")]),
    ("It ends on 12 June.", "de", "Es endet am 12. Juli.", [("number", "Juli")]),
    ("It ends in June.", "ru", "Это закончится в августе.", [("number", "августе")]),
    ("It shuts on Tuesday.", "zh", "周四关门。", [("number", "周四")]),
    ("It leaves at 7 pm.", "de", "Es fährt um 7 Uhr morgens.", [("number", "7 Uhr morgens")]),
    ("Install 2.10.1 first.", "de", "Installiere zuerst 2.1.10.", [("number", "2.1.10")]),
    ("It cost 30 dollars.", "de", "Es kostete 30 Millionen Dollar.", [("number", "30 Millionen")]),
    (
        "It was sent on March 5, 2023.",
        "de",
        "Es wurde am 05.04.2023 verschickt.",
        [("number", "05.04.2023"), ("number", None)],
    ),
    ("Gate 14", None, "Tor 15", [("number", "15")]),
]


def found(source, language, text):
    return [
        (each.kind, each.span and text[slice(*each.span)])
        for each in differences(source, text, (language and "en", language))
    ]


@pytest.mark.parametrize(("source", "language", "text"), SAME)
def test_another_form_is_no_difference(source, language, text):
    assert found(source, language, text) == []


@pytest.mark.parametrize(("source", "language", "text", "expected"), DIFFERENT)
def test_a_difference_is_named_with_its_place(source, language, text, expected):
    assert found(source, language, text) == expected


@pytest.mark.parametrize("text", ["9" * 100_000, "1," * 50_000, "1 " * 50_000, "1e9 two " * 10_000])
def test_absurd_numbers_take_little_time(text):
    began = time.process_time()
    assert found(text, "en", text) == [] and time.process_time() - began < 5
