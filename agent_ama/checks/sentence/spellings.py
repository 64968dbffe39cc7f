"""Other ways to write a stored name. One that is missing here is not a fault."""

_SPELLINGS = """
Male, M, men, man, Männer, hommes, hombres
Female, F, women, woman, Frauen, femmes, mujeres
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
USUAL_NAMES = {
    name: line.partition(",")[0]
    for line in _SPELLINGS.strip().splitlines()
    for name in line.split(", ")
}
