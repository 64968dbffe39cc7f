"""The words that the check reads, as patterns over a text in lower case.

Most of them widen what a figure may be. Only those of direction, rank and verdict can fail it.
"""

NAME = "□"
FIGURE = "■"
"""Each name or period, and each figure, stands in the text as one of these."""

AND = r"and|und|et|y|e|en|och|og|и|sowie|as well as"
FROM = r"from|von|de|desde"
TO = r"to|auf|à|a|至|到"
CONTRAST = (
    r"but|while|whereas|against|versus|vs|compared|than|ahead of|behind|followed|despite|"
    r"instead of|aber|während|gegenüber|gefolgt|mais|contre|devant|pero|mientras|frente"
)
NOT = r"not|no|never|none|nothing|nobody|neither|nor|\w+n['’]t|cannot|nicht|kein\w*|pas|aucun\w*"
EVERY = r"all|every\w*|each"
TIME = r"(day|week|month|quarter|year)s?"

ROSE = (
    r"rose|risen|grew|grown|increased|climb(ed|ing)|jumped|surged|soared|(went|gone) up|"
    r"stieg(en)?|gestiegen|wuchs|augmenté|aument(ó|aron)|subi(ó|eron)|增长|上升|增加"
)
FELL = (
    r"fell(?! (on|in(to)? the|within|between|short))|fallen|dropped|decreased|declined|shr[au]nk|"
    r"dipped|slipped|slid|slumped|plunged|collapsed|(went|gone) down|"
    r"sank(en)?|gesunken|fiel(en)?|baissé|diminué|cay(ó|eron)|baj(ó|aron)|下降|减少"
)
MORE = r"more|higher|larger|bigger|greater|busier|above|beats?|exceed(s|ed)|outsold|overtook|ahead"
LESS = r"less|fewer|lower|smaller|quieter|cheaper|below|trail(s|ed)|behind"
OUTDOES = r"above|below|beats?|exceed\w+|trail\w+|outsold|overtook"
UP = (
    rf"{ROSE}|{MORE}|(?<!make )(?<!makes )(?<!made )(?<!give )up(?! to)|rises?|growth|grow\w*|"
    rf"increases?|jump"
)
DOWN = rf"{FELL}|{LESS}|down|falls?|drops?|decreases?|declines?|dip"
CHANGE = (
    rf"{UP}|{DOWN}|\w+er than|(fast|quick|slow|soon|lat|earli|long|short)er|chang\w+|differ\w+|"
    rf"gap|apart|spread|within|(?<!followed )(?<!led )by|over(run|spen|sho)\w*|over(?= budget|"
    rf" target|[,.])|"
    r"under|short\w*|gain\w*|add\w*|extra|another|sav\w+|cut|lift\w*|improv\w+|better|worse|"
    r"left|leav\w+|remain\w+|rest|other|points?|mehr|weniger|plus|moins|más|menos|um|früher|später"
)
LOSS = r"los[st]\w*|los(e|es|ing)|deficit|negative|in the red"

HIGHEST = (
    r"highest|largest|biggest|greatest|busiest|dearest|priciest|longest|heaviest|peak(s|ed)?|"
    r"(?<=the )most|most(?=[,.])|höchste[nr]?|meisten|größte[nr]?|le plus(?=[,.])|最多|最高"
)
LOWEST = (
    r"lowest|smallest|fewest|quietest|cheapest|shortest|lightest|(?<!at )least|"
    r"niedrigste[nr]?|wenigsten|le moins(?=[,.])|最少|最低"
)
BEST = (
    rf"best|strongest|top(?! of)|(?<={NAME} )(leads?|led|tops)|led by|(ranks|ranked|comes|"
    rf"came) first|"
    r"führt|vorn|en tête|lidera"
)
WORST = r"worst|weakest|(ranks|ranked|comes|came) last"
RANK = rf"{HIGHEST}|{LOWEST}|{BEST}|{WORST}|most|bottom|(fast|slow|quick|f[ua]rth|deep)est"

WHOLE = r"total\w*|all|altogether|overall|combined|insgesamt|gesamt\w*"
AVERAGE = r"averag\w+|avg|mean|typical\w*|\w*schnitt\w*|moyen\w*|promedio|media"
TOGETHER = (
    r"together|combined|between them|both|these|those|they|their|zusammen|ensemble|deux|juntos"
)
A_FEW = r"the|top|bottom|first|last|next|these|those|your|our"
"""Before a number, these make it a count of rows."""
SOME_ROWS = rf"{RANK}|{TOGETHER}|first|last|latest|recent|here|shown|listed|following|\w{{3,}}est"
"""These own to speaking of only some of the rows."""
OTHER_ROWS = (
    rf"others?|rest|remain\w+|else\w*|next|previous|prior|before|earlier|last {TIME}|runner|"
    rf"{TIME}[- ]o(n|ver)[- ]{TIME}|andere\w*|übrige\w*|vor\w+|autres?|otr[oa]s|anterior"
)

SUPPOSING = r"if|would|could|might|may|will|assum\w+|expect\w*|\w+['’](d|ll)|würde\w*|si|wenn"
ADVICE = (
    r"(i|we)(['’]d| would)|suggest\w*|recommend\w*|consider|should|worth \w+ing|(you|we) (could|"
    r"might)|"
    r"(^\W*|(so|then|and|but|yes|no),? )(cap|set|aim|try|test|trial|start|keep|offer|raise|cut|"
    r"limit|move|shift|focus|review|check|ask|target|give|hold|consider|prioriti[sz]e|schedule)"
    r"(?! (is|was|of)\b)|empfehl\w+|sollte\w*|recommand\w+|recomiend\w+"
)
REQUEST = r"please|kindly|(could|can|would) (you|we)|let (us|me)|let['’]s|bitte|merci de|por favor"
YES_OR_NO = r"^\W*(yes|no|ja|nein|oui|non|sí|sim|não)(?= ?[,.:;!—–-])|^(是的|不是|はい|いいえ)"
JUDGEMENT = (
    r"strong|weak|good|bad|poor|healthy|well|better|worse|improv(ed|ing)|worsened|stable|steady|"
    r"flat|unchanged|unusual|significant\w*|on track"
)
