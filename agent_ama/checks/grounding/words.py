"""The words of direction and rank. They can reject a sentence, and do nothing else."""

UP = (
    r"rose|rise[sn]?|rising|grew|grow(?:s|n|ing)?|increas(?:e[sd]?|ing)|climb(?:s|ed|ing)?|"
    r"jump(?:s|ed)?|gain(?:s|ed)?|surged?|soared|recovered|rebounded|doubled|tripled|upward|"
    r"(?<!make )(?<!makes )(?<!made )(?<!making )(?<!add )(?<!adds )(?<!added )(?<!adding )"
    r"(?<!signed )(?<!sum )(?<!set )(?<!look )(?<!looked )(?<!take )(?<!takes )(?<!show )"
    r"(?:(?<=went )up|up(?! to\b|-))|"
    r"(?:ge)?stieg(?:en)?|wuchs|augment[ée]e?s?|aument(?:ó|aron)|subi(?:ó|eron)|增长|上升|增加"
)
DOWN = (
    r"fell(?! (?:on|in(?:to)? the|within|between))|fall(?:en|ing)|a fall|drop(?:s|ped|ping)?|"
    r"decreas(?:e[sd]?|ing)|declin(?:e[sd]?|ing)|shr[au]nk|shrinking|dip(?:ped)?|slipped|slid|"
    r"slump(?:ed)?|plunged|halved|downward|(?<!break )(?<!breaks )(?<!broken )(?<!drill )down|"
    r"sank(?:en)?|gesunken|fiel(?:en)?|baissé|diminué|cay(?:ó|eron)|baj(?:ó|aron)|下降|减少"
)
MORE = r"more|higher|larger|bigger|greater|stronger|busier|dearer"
LESS = r"less|fewer|lower|smaller|weaker|quieter|cheaper"
ABOVE = r"above|ahead of|beats?|beating|exceed(?:s|ed|ing)?|out(?:sold|sells|performed)|overtook"
BELOW = r"below|behind|trail(?:s|ed|ing)|short of|lag(?:s|ged)"
HIGHEST = (
    r"highest|largest|biggest|greatest|top|tops|topped|best|strongest|busiest|dearest|priciest|"
    r"longest|heaviest|leads?(?! times?)|led|leading|leader|peak(?:s|ed)?|maximum|(?<!at )most|"
    r"(?:ranks?|ranked|comes?|came|is|was) first|höchste[nr]?|meisten|größte[nr]?|führt|"
    r"le plus|en tête|lidera|最多|最高"
)
LOWEST = (
    r"lowest|smallest|fewest|bottom|worst|weakest|quietest|cheapest|shortest|lightest|minimum|"
    r"(?<!at )least|(?:ranks?|ranked|comes?|came) last|niedrigste[nr]?|wenigsten|le moins|最少|最低"
)
JUDGEMENT = (
    r"strong|weak|good|bad|poor|healthy|well|better|worse|stable|steady|flat|unchanged|unusual\w*|"
    r"significant\w*|on track"
)
NOT = r"not|no|never|none|nothing|nobody|neither|nor|without|\w+n['’]t|cannot|nicht|kein\w*|pas"
EVERY = r"all|every|each|always|both|steadily|consistently"
PART = (
    rf"first|last|these|those|here|following|shown|listed|among|includ\w+|such as|for example|some|"
    rf"like|e\.g|together|combined|between them|their|they|{HIGHEST}|{LOWEST}|\w{{3,}}est|recent"
)
"""Words that own to speaking of only some of the rows."""
