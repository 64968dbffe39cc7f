"""How the commoner languages write numbers, dates and countries.

These only let a sentence be read more exactly. A word that is missing here is not a fault.
"""


def _numbered(*languages: str, first: int) -> dict[str, int]:
    return {
        word: number
        for language in languages
        for number, words in enumerate(language.split(), first)
        for word in words.split("/")
    }


NUMBER_WORDS = _numbered(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen",
    first=0,
) | {
    word: tens * 10
    for word, tens in _numbered(
        "twenty thirty forty fifty sixty seventy eighty ninety", first=2
    ).items()
}
OTHER_NUMBER_WORDS = _numbered(
    "zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
    "deux trois quatre cinq six sept huit neuf dix onze douze",
    "dois tres cuatro cinco seis siete ocho nueve diez once doce",
    first=2,
)
ORDINALS = _numbered(
    "first/1st second/2nd third/3rd fourth/4th fifth/5th sixth/6th seventh/7th eighth/8th",
    "erste/ersten/erstes zweite/zweiten/zweites dritte/dritten/drittes vierte/vierten/viertes",
    "premier/primer deuxième/segundo troisième/tercer quatrième/cuarto",
    first=1,
)
SCALES = {
    word: 10.0**power
    for power, words in {
        3: "k thousand tsd tausend mil mille 千",
        4: "万 萬",
        6: "m mn million millions millionen mio millones millón milioni milhões млн",
        8: "亿 億",
        9: "b bn billion mrd milliarde milliarden milliard milliards млрд",
        12: "trillion",
    }.items()
    for word in words.split()
}
MONTHS = _numbered(
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug "
    "september/sept/sep october/oct november/nov december/dec",
    first=1,
)
OTHER_MONTHS = _numbered(
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart april mei juni juli augustus september oktober november december",
    first=1,
)
WEEKDAYS = _numbered(
    "sunday monday tuesday wednesday thursday friday saturday",
    "sonntag montag dienstag mittwoch donnerstag freitag samstag",
    "dimanche lundi mardi mercredi jeudi vendredi samedi",
    "domingo lunes martes miércoles jueves viernes sábado",
    first=0,
)
CODES = {
    "m": "men man male männer hommes hombres",
    "f": "women woman female frauen femmes mujeres",
}
"""Words for a row that is labelled with the code, or with another of the words."""

COUNTRIES = """
USA, US, U.S., United States, United States of America, American, Vereinigte Staaten, 美国
USA, Vereinigten Staaten, États-Unis, Estados Unidos, EE. UU., Stati Uniti, EUA, アメリカ, США
UK, U.K., United Kingdom, Britain, Great Britain, British, Großbritannien, Royaume-Uni, 英国
UK, Vereinigtes Königreich, Reino Unido, Regno Unito, イギリス
Germany, German, Deutschland, Allemagne, Alemania, Germania, Alemanha, Duitsland, 德国, ドイツ
France, French, Frankreich, Francia, França, Frankrijk, 法国, フランス
Austria, Austrian, Österreich, Autriche, Oostenrijk, 奥地利
Switzerland, Swiss, Schweiz, Suisse, Suiza, Svizzera, 瑞士
Spain, Spanish, Spanien, Espagne, España, Spagna, Espanha, 西班牙
Italy, Italian, Italien, Italie, Italia, 意大利
Netherlands, Dutch, Niederlande, Pays-Bas, Países Bajos, Nederland, 荷兰
Belgium, Belgian, Belgien, Belgique, Bélgica, 比利时
Sweden, Swedish, Schweden, Suède, Suecia, 瑞典
Norway, Norwegian, Norwegen, Norvège, Noruega, 挪威
Denmark, Danish, Dänemark, Danemark, Dinamarca, 丹麦
Finland, Finnish, Finnland, Finlande, Finlandia, 芬兰
Poland, Polish, Polen, Pologne, Polonia, Polska, 波兰
Ireland, Irish, Irland, Irlande, Irlanda, 爱尔兰
Brazil, Brazilian, Brasilien, Brésil, Brasil, Brasile, 巴西, ブラジル
Canada, Canadian, Kanada, 加拿大
Mexico, Mexican, Mexiko, Mexique, Messico, 墨西哥
China, Chinese, Chine, Cina, 中国
Japan, Japanese, Japon, Giappone, Japão, 日本
India, Indian, Indien, Inde, 印度
Australia, Australian, Australien, Australie, 澳大利亚
"""
"""Each line holds other ways to write its first name."""
