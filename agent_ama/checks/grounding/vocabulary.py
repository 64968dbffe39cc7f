"""How the commoner languages write numbers and countries.

These only let a sentence be read more exactly. A word that is missing here is not a fault.
"""

from agent_ama.vocabulary.calendar_words import numbered

NUMBER_WORDS = numbered(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen",
    first=0,
) | {
    word: tens * 10
    for word, tens in numbered(
        "twenty thirty forty fifty sixty seventy eighty ninety", first=2
    ).items()
}
OTHER_NUMBER_WORDS = numbered(
    "zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
    "deux trois quatre cinq six sept huit neuf dix onze douze",
    "dois tres cuatro cinco seis siete ocho nueve diez once doce",
    first=2,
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
