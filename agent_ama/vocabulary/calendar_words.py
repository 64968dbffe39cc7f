"""How the commoner languages name months, weekdays and places in a row."""

from agent_ama.support.text import fold


def numbered(*languages: str, first: int) -> dict[str, int]:
    """Each word with its place in its line. A slash parts two ways to write one."""
    return {
        word: number
        for language in languages
        for number, words in enumerate(language.split(), first)
        for word in words.split("/")
    }


ORDINALS = numbered(
    "first/1st second/2nd third/3rd fourth/4th fifth/5th sixth/6th seventh/7th eighth/8th",
    "erste/ersten/erstes zweite/zweiten/zweites dritte/dritten/drittes vierte/vierten/viertes",
    "premier/primer deuxième/segundo troisième/tercer quatrième/cuarto",
    first=1,
)
MONTHS = numbered(
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug "
    "september/sept/sep october/oct november/nov december/dec",
    first=1,
)
OTHER_MONTHS = numbered(
    "januar februar märz/maerz/mrz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart/mrt april mei juni juli augustus september oktober november december",
    first=1,
)
FOLDED_MONTHS = {
    fold(name)[:length]: number
    for name, number in (MONTHS | OTHER_MONTHS).items()
    for length in (3, 4, len(name))
    if name[:length] != "jui"
}
"""In every language, whole or cut short, as the names of columns and files have them."""
WEEKDAYS = numbered(
    "sunday monday tuesday wednesday thursday friday saturday",
    "sonntag montag dienstag mittwoch donnerstag freitag samstag",
    "dimanche lundi mardi mercredi jeudi vendredi samedi",
    "domingo lunes martes miércoles jueves viernes sábado",
    first=0,
)
